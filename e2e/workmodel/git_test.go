package workmodel_test

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// repository runs git in a test repository, and reads its commits through one long-lived git cat-file.
type repository struct {
	dir       string
	env       []string
	reader    *exec.Cmd
	requests  io.WriteCloser
	responses *bufio.Reader
	commits   map[string]*commit
}

type commit struct {
	id      string
	parents []string
	treeID  string
}

func openRepository(dir string, env []string) *repository {
	r := &repository{dir: dir, env: env, commits: map[string]*commit{}}
	r.reader = r.command(dir, "cat-file", "--batch")
	r.requests = must(r.reader.StdinPipe())
	r.responses = bufio.NewReader(must(r.reader.StdoutPipe()))
	check(r.reader.Start())
	return r
}

func (r *repository) close() {
	_ = r.requests.Close() // The reader may have exited already.
	_ = r.reader.Wait()
}

func (r *repository) command(dir string, args ...string) *exec.Cmd {
	// Without maintenance.auto, every commit would start one more process.
	cmd := exec.Command("git", slices.Concat([]string{"-c", "maintenance.auto=false"}, args)...)
	cmd.Dir = dir
	cmd.Env = r.env
	return cmd
}

// try runs git in a checkout, and reports whether it succeeded.
func (r *repository) try(dir string, args ...string) (output string, ok bool) {
	out, err := r.command(dir, args...).CombinedOutput()
	return strings.TrimSpace(string(out)), err == nil
}

// git runs a git command that must succeed.
func (r *repository) git(dir string, args ...string) string {
	output, ok := r.try(dir, args...)
	if !ok {
		fail("git "+args[0]+" failed", "%s", output)
	}
	return output
}

func (r *repository) object(name string) (id, content string) {
	must(fmt.Fprintln(r.requests, name))
	header := strings.Fields(must(r.responses.ReadString('\n')))
	if len(header) != 3 {
		fail("missing object", "%s", header)
	}
	data := make([]byte, must(strconv.Atoi(header[2]))+1)
	must(io.ReadFull(r.responses, data))
	return header[0], string(data[:len(data)-1])
}

// commit reads the commit that an id or a ref names.
func (r *repository) commit(name string) *commit {
	if known := r.commits[name]; known != nil {
		return known
	}
	id, content := r.object(name)
	c := &commit{id: id}
	headers, _, _ := strings.Cut(content, "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.treeID = value
		case "parent":
			c.parents = append(c.parents, value)
		}
	}
	r.commits[id] = c
	return c
}

// files reads a commit's files. The test repositories have no folders.
func (r *repository) files(name string) map[string]string {
	const idSize = 20
	files := map[string]string{}
	_, entries := r.object(r.commit(name).treeID)
	for entries != "" {
		modeAndName, rest, _ := strings.Cut(entries, "\x00")
		_, file, _ := strings.Cut(modeAndName, " ")
		_, files[file] = r.object(hex.EncodeToString([]byte(rest[:idSize])))
		entries = rest[idSize:]
	}
	return files
}

func (r *repository) tree(name string) tree { return parseTree(r.files(name)) }

// ancestors returns the ids of the named commits and of all that they descend from.
func (r *repository) ancestors(names ...string) map[string]bool {
	seen := map[string]bool{}
	for queue := slices.Clone(names); len(queue) > 0; queue = queue[1:] {
		if c := r.commit(queue[0]); !seen[c.id] {
			seen[c.id] = true
			queue = append(queue, c.parents...)
		}
	}
	return seen
}

// reachableText returns every version of every file that a ref leads to. Reflogs do not count, since they expire.
func (r *repository) reachableText() string {
	var text strings.Builder
	for line := range strings.Lines(r.git(r.dir, "rev-list", "--objects", "--glob=refs/*")) {
		if id, name, _ := strings.Cut(strings.TrimSpace(line), " "); name != "" {
			_, content := r.object(id)
			text.WriteString(content)
		}
	}
	return text.String()
}

// commitTree adds a commit to a branch that is not checked out.
func (r *repository) commitTree(branch, message string, t tree) {
	var script strings.Builder
	fmt.Fprintf(&script, "commit refs/heads/%s\ncommitter Other <other@example.invalid> now\ndata %d\n%s\nfrom %s\ndeleteall\n",
		branch, len(message), message, r.commit(branch).id)
	for file, content := range t.render() {
		fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", file, len(content), content)
	}
	cmd := r.command(r.dir, "fast-import", "--quiet", "--date-format=now")
	cmd.Stdin = strings.NewReader(script.String())
	check(cmd.Run())
}
