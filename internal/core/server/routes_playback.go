package server

func (s *server) addPlaybackRoutes() {}
