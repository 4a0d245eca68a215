package gittest

// VariedWork is a script that edits a file, turns a folder into a file, and adds files, one of which git ignores.
const VariedWork = "echo more >>a.txt; rm -r src; echo file >src; mkdir docs build; echo new >docs/new; echo forced >build/out; git add -f build"

// EditLine returns a script that replaces one line of a.txt.
func EditLine(line, text string) string {
	return "sed '" + line + "s/.*/" + text + "/' a.txt >new; mv new a.txt\n"
}

// Script lines for a repository that has the submodule of AddSubmodule.
const (
	FillSubmodule    = "git submodule -q update --init\n"
	AdvanceLibrary   = `(cd "$TOP/lib"; git commit -q --allow-empty -m newer)` + "\n"
	BumpSubmodule    = `(cd "$REPO"; git submodule -q update --remote; git commit -qam bump)` + "\n"
	SubmoduleOfMain  = "git rev-parse main:vendor/lib"
	SubmoduleOnDisk  = "git -C vendor/lib rev-parse HEAD"
	MergeMainQuietly = "git merge -q --no-edit main\n"
)

// Conflict is a script that commits different edits of a.txt in the worktree and on main.
const Conflict = `echo mine >a.txt; git commit -qam mine; (cd "$REPO"; echo theirs >a.txt; git commit -qam theirs); `

// AddFile returns a script that commits a new file, whose content and commit message are its name.
func AddFile(name string) string {
	return "echo " + name + " >" + name + "; git add " + name + "; git commit -qm " + name + "\n"
}

// InUserRepo returns a script that runs another in the user's checkout, for use in the middle of an agent's script.
func InUserRepo(script string) string { return `(cd "$REPO"; ` + script + ")\n" }
