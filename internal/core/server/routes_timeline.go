package server

func (s *server) addTimelineRoutes() {}
