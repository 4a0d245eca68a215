package docker

import (
	"archive/tar"
	"context"
	"io"
	"os"
	"path"

	"github.com/moby/moby/client"

	"github.com/andon/andon/internal/sandbox/engine"
)

// copyIn creates engine.Root in a container that is not running, and copies the guest program there if one is
// given. It uses the API, so it needs no program in the image and no disk that is shared with the engine.
func copyIn(ctx context.Context, docker *client.Client, id, guest string) error {
	archive, writer := io.Pipe()
	defer archive.Close()
	go func() { writer.CloseWithError(pack(writer, guest)) }()
	_, err := docker.CopyToContainer(ctx, id, client.CopyToContainerOptions{DestinationPath: "/", Content: archive})
	return err
}

func pack(w io.Writer, guest string) error {
	archive := tar.NewWriter(w)
	// Every user can write there, because the image's user may have any id.
	if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "." + engine.Root, Mode: 0o1777}); err != nil {
		return err
	}
	if guest != "" {
		if err := packGuest(archive, guest); err != nil {
			return err
		}
	}
	return archive.Close()
}

func packGuest(archive *tar.Writer, guest string) error {
	file, err := os.Open(guest)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	for _, header := range []*tar.Header{
		{Typeflag: tar.TypeDir, Name: "." + path.Dir(engine.GuestFile), Mode: 0o755},
		{Typeflag: tar.TypeReg, Name: "." + engine.GuestFile, Mode: 0o555, Size: info.Size()},
	} {
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
	}
	_, err = io.CopyBuffer(archive, io.LimitReader(file, info.Size()), make([]byte, 1<<20))
	return err
}
