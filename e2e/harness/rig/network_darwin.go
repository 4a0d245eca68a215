package rig

import (
	"errors"
	"net"
)

func listenIn(string, string) (net.Listener, error) { return nil, errors.ErrUnsupported }
