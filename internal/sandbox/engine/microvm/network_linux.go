package microvm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"golang.org/x/sys/unix"
)

// startNetwork brings up the loopback device, and eth0 if n is not nil.
func startNetwork(n *network) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	set := func(device string, request uint, fill func(*unix.Ifreq) error) error {
		value, err := unix.NewIfreq(device)
		if err == nil {
			err = errors.Join(fill(value), unix.IoctlIfreq(socket, request, value))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", device, err)
		}
		return nil
	}
	up := func(value *unix.Ifreq) error {
		value.SetUint16(unix.IFF_UP | unix.IFF_MULTICAST)
		return nil
	}
	if err := set("lo", unix.SIOCSIFFLAGS, up); err != nil || n == nil {
		return err
	}
	return errors.Join(
		loadModules("network"),
		set("eth0", unix.SIOCSIFADDR, func(value *unix.Ifreq) error { return value.SetInet4Addr(n.Address.Addr().AsSlice()) }),
		set("eth0", unix.SIOCSIFNETMASK, func(value *unix.Ifreq) error { return value.SetInet4Addr(mask(n.Address)) }),
		set("eth0", unix.SIOCSIFFLAGS, up),
		addDefaultRoute(n.Gateway),
	)
}

func mask(prefix netip.Prefix) []byte { return net.CIDRMask(prefix.Bits(), 32) }

func addDefaultRoute(gateway netip.Addr) error {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request := struct {
		Header    unix.NlMsghdr
		Route     unix.RtMsg
		Attribute unix.RtAttr
		Gateway   [4]byte
	}{
		unix.NlMsghdr{Type: unix.RTM_NEWROUTE, Flags: unix.NLM_F_REQUEST | unix.NLM_F_CREATE | unix.NLM_F_ACK},
		unix.RtMsg{Family: unix.AF_INET, Table: unix.RT_TABLE_MAIN, Protocol: unix.RTPROT_BOOT, Type: unix.RTN_UNICAST},
		unix.RtAttr{Len: unix.SizeofRtAttr + 4, Type: unix.RTA_GATEWAY},
		gateway.As4(),
	}
	request.Header.Len = uint32(binary.Size(request))
	message, err := binary.Append(nil, binary.NativeEndian, request)
	if err != nil {
		return err
	}
	if _, err := unix.Write(socket, message); err != nil {
		return err
	}
	answer := make([]byte, 256)
	if _, err := unix.Read(socket, answer); err != nil {
		return err
	}
	if code := int32(binary.NativeEndian.Uint32(answer[unix.SizeofNlMsghdr:])); code != 0 {
		return fmt.Errorf("route through %s: %w", gateway, unix.Errno(-code))
	}
	return nil
}
