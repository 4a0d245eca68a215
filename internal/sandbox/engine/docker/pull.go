package docker

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/moby/moby/api/types/jsonstream"
	"github.com/moby/moby/client"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/sandbox/engine"
)

// reportInterval keeps a long pull from filling the screen.
const reportInterval = 2 * time.Second

func pull(ctx context.Context, docker *client.Client, image string, progress *engine.Progress) error {
	progress.Report("Pulling " + image)
	if err := followPull(ctx, docker, image, progress); err != nil {
		return api.Failure(codeDocker, "can't pull the image %s: %w", image, err).
			WithHint("check its name, build it, or run `docker login` if it is private")
	}
	progress.Report("Pulled " + image)
	return nil
}

func followPull(ctx context.Context, docker *client.Client, image string, progress *engine.Progress) error {
	login, err := loginFor(ctx, image)
	if err != nil {
		return err
	}
	answer, err := docker.ImagePull(ctx, image, client.ImagePullOptions{RegistryAuth: login})
	if err != nil {
		return err
	}
	var reported time.Time
	pulled := layers{}
	for message, err := range answer.JSONMessages(ctx) {
		switch {
		case err != nil:
			return err
		case message.Error != nil:
			return message.Error
		case !pulled.advance(message):
			continue
		}
		progress.ResetTimeout()
		if summary := pulled.String(); summary != "" && time.Since(reported) >= reportInterval {
			progress.Report("Pulling " + image + ": " + summary)
			reported = time.Now()
		}
	}
	return nil
}

// layers is the progress of a pull, by layer id.
type layers map[string]layer

type layer struct{ size, fetched, unpacked int64 }

// advance applies a message, and reports whether it shows progress. A retry does not count as progress.
func (l layers) advance(message jsonstream.Message) bool {
	before := l[message.ID]
	now := before
	switch count := message.Progress; {
	case message.Status == "Downloading" && count != nil:
		now.size = max(count.Total, count.Current)
		now.fetched = max(now.fetched, count.Current)
	case message.Status == "Extracting" && count != nil:
		now.fetched = now.size
		now.unpacked = count.Current
	case message.Status == "Download complete":
		now.fetched = now.size
	}
	l[message.ID] = now
	return now != before
}

func (l layers) String() string {
	var size, fetched int64
	for _, one := range l {
		size += one.size
		fetched += one.fetched
	}
	switch size {
	case 0:
		return ""
	case fetched:
		return humanize.Bytes(uint64(size)) + ", unpacking"
	}
	return humanize.Bytes(uint64(fetched)) + " of " + humanize.Bytes(uint64(size))
}
