package server

func (s *server) addStoreRoutes() {}
