package filesync

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/andon/andon/internal/git/gitcmd"
	"github.com/andon/andon/internal/git/sandboxrepo"
)

// cloneConfig turns off git's maintenance, because a repack would make the sync fetch every commit again.
const cloneConfig = `[core]
	repositoryformatversion = %d
	filemode = true
	logallrefupdates = true
[gc]
	auto = 0
[maintenance]
	auto = false
[user]
	name = %s
	email = %s
`

// createClone creates an empty clone, and chooses the refs that only a new clone gets.
func (h *history) createClone() error {
	h.Seeded = false
	h.Given = table{}
	h.Kept = table{}
	h.Tags = table{}
	seed, err := h.repo.Seed(h.ctx, h.commitsOf(h.own, h.base))
	if err != nil {
		return err
	}
	h.Exclude = seed.Exclude
	h.Shallow = seed.Shallow
	config := fmt.Sprintf(cloneConfig, 0, gitcmd.QuoteConfig(seed.Name), gitcmd.QuoteConfig(seed.Email))
	if h.repo.IDLength() > 40 {
		config = fmt.Sprintf(cloneConfig, 1, gitcmd.QuoteConfig(seed.Name), gitcmd.QuoteConfig(seed.Email)) + "[extensions]\n\tobjectformat = sha256\n"
	}
	err = h.sendGitFiles(func(dir string) error {
		err := cmp.Or(os.Mkdir(filepath.Join(dir, "info"), 0o700), os.Mkdir(filepath.Join(dir, "refs"), 0o700),
			os.WriteFile(filepath.Join(dir, "config"), []byte(config), 0o600),
			os.WriteFile(filepath.Join(dir, "info/exclude"), []byte(seed.Exclude), 0o600))
		if len(seed.Shallow) > 0 {
			err = cmp.Or(err, os.WriteFile(filepath.Join(dir, "shallow"), asLine(strings.Join(seed.Shallow, "\n")), 0o600))
		}
		return err
	})
	if err != nil {
		return err
	}
	if len(seed.Shallow) == 0 {
		tags, err := h.repo.Tags(h.ctx)
		if err != nil {
			return err
		}
		h.Tags = refTable(tags)
		maps.Copy(h.refsIn, h.Tags)
	}
	if h.Trial {
		return nil
	}
	return cmp.Or(h.repo.SetHalfDone(false), h.restoreOtherRefs())
}

func (h *history) commitsOf(tables ...table) (commits []string) {
	for _, t := range tables {
		for _, e := range t {
			if h.repo.IsID(e.Sum) {
				commits = append(commits, e.Sum)
			}
		}
	}
	return commits
}

// sendGitFiles lets fill write files into a temporary folder, and copies them to the same paths in the clone.
func (h *history) sendGitFiles(fill func(dir string) error) error {
	dir := filepath.Join(h.stateDir, "parcel")
	if err := cmp.Or(os.RemoveAll(dir), os.Mkdir(dir, 0o700), fill(dir)); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	from, err := openFolder(h.ctx, dir, "", nil)
	if err != nil {
		return err
	}
	defer from.close()
	files, err := from.tree(".", maxEntries)
	if err != nil {
		return err
	}
	delete(files, ".")
	inSandbox := table{}
	if _, err := h.guest.lookUp(areaGit, files.names(), inSandbox); err != nil {
		return err
	}
	made, err := h.guest.put(areaGit, from, orderedChanges(files, inSandbox))
	if err == nil && len(made) != len(files) {
		return errChanged
	}
	return err
}

func (h *history) sendObjects(wanted []string) error {
	if len(wanted) == 0 {
		return nil
	}
	var known []string
	if h.Seeded {
		known = h.commitsOf(h.Refs, h.Given)
	}
	return h.sendGitFiles(func(dir string) error {
		dir = filepath.Join(dir, "objects/pack")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if err := h.repo.Pack(h.ctx, dir, wanted, known, h.Shallow); err != nil {
			return err
		}
		files, err := os.ReadDir(dir)
		for _, file := range files {
			if name, isPack := strings.CutSuffix(file.Name(), ".pack"); isPack {
				err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name+".keep"), nil, 0o600))
			}
		}
		return err
	})
}

// importObjects fetches the clone's new git objects into a separate folder, the
// quarantine, and moves the wanted ones from there into the repository.
func (h *history) importObjects(wanted map[string]string) error {
	if err := h.distrust(); err != nil || len(wanted) == 0 {
		return err
	}
	files, err := h.guest.objects()
	if err != nil {
		return err
	}
	maps.DeleteFunc(files, func(name string, e entry) bool {
		id := looseID(name)
		return !objectFile().MatchString(name) || e.kind() != kindFile || h.Packs[name] != absent || id != "" && h.repo.HasLoose(id)
	})
	// A bad file matters only if a wanted object is in it.
	var refused error
	changes := slices.DeleteFunc(orderedChanges(files, nil), func(c change) bool {
		switch {
		case c.Now.Size > sandboxrepo.MaxObjectSize:
			refused = fmt.Errorf("%s is too large", c.Name)
		case cost(c.Now) > h.workQuota().room():
			refused = sandboxrepo.ErrNoRoom
		default:
			return false
		}
		return true
	})
	err = h.guest.call(request{Verb: verbGet, Area: areaGit, Changes: changes}, func() {
		for _, c := range changes {
			if h.guest.flag() {
				refused = cmp.Or(h.quarantine(c), refused)
			}
		}
	})
	if err != nil {
		return err
	}
	taken, err := h.repo.Admit(h.ctx, wanted, h.workQuota().room())
	h.Taken += taken
	if err != nil {
		return cmp.Or(refused, err)
	}
	return nil
}

func looseID(name string) string {
	if match := objectFile().FindStringSubmatch(name); match != nil {
		return match[1] + match[2]
	}
	return ""
}

// quarantine receives one object file or pack, and adds it to the quarantine.
func (h *history) quarantine(c change) error {
	file, err := os.Create(filepath.Join(h.stateDir, "object"))
	if err != nil {
		h.guest.fail(err)
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if _, err := h.guest.content(file, c.Now.Size); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var objects int64
	if cost(c.Now) > h.workQuota().room() {
		return sandboxrepo.ErrNoRoom
	}
	if id := looseID(c.Name); id != "" {
		err = h.repo.QuarantineLoose(id, file)
	} else {
		objects, err = h.repo.QuarantinePack(h.ctx, file, h.workQuota().room()-cost(c.Now))
		if err == nil {
			h.Packs[c.Name] = c.Now
		}
	}
	if err == nil {
		h.Taken += cost(c.Now) + objects
	}
	return err
}
