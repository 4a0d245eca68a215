package server

func (s *server) addFleetRoutes() {}
