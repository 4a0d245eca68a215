package core

import (
	"context"

	"github.com/andon/andon/api"
)

var errNoTimeline = api.Unsupported("this is not built yet")

func (c *Core) Checkpoints(context.Context, string, string, int) (api.CheckpointPage, error) {
	return api.CheckpointPage{}, errNoTimeline
}
func (c *Core) Checkpoint(context.Context, Caller, string) (api.Checkpoint, error) {
	return api.Checkpoint{}, errNoTimeline
}
func (c *Core) Rewind(context.Context, Caller, string, api.NewRewind) (api.Rewound, error) {
	return api.Rewound{}, errNoTimeline
}
func (c *Core) Fork(context.Context, Caller, string, api.NewFork) (api.Session, error) {
	return api.Session{}, errNoTimeline
}
func (c *Core) CreateRace(context.Context, Caller, api.NewRace) (api.Race, error) {
	return api.Race{}, errNoTimeline
}
func (c *Core) Races(context.Context, string, int) (api.RacePage, error) {
	return api.RacePage{}, errNoTimeline
}
func (c *Core) Race(context.Context, string) (api.Race, error) { return api.Race{}, errNoTimeline }
func (c *Core) Pick(context.Context, Caller, string, api.Pick) (api.Race, error) {
	return api.Race{}, errNoTimeline
}
