package mirror

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const everyKindOfChange = `
	echo more >>edited; rm deleted; mv renamed 'new name'; chmod +x script; rm -r tree
	rm -r was-folder; echo file >was-folder; rm was-file; mkdir was-file; echo x >was-file/x
	ln -sfn /etc/elsewhere link; mkdir -p empty 项目/deep; : >项目/deep/-dash; echo odd >"$(printf 'a"b\nc')"`

const filesToChange = `
	for name in edited deleted renamed script was-file; do echo $name >$name; done
	mkdir -p tree/a was-folder; echo x >tree/a/x; echo y >was-folder/y; ln -s edited link; echo key >secret; chmod 600 secret`

func TestEveryKindOfChangeGoesBothWays(t *testing.T) {
	for name, side := range map[string]func(*fixture, string) string{"out": (*fixture).inside, "in": (*fixture).outside} {
		t.Run(name, func(t *testing.T) {
			f := newFolder(t)
			f.outside(filesToChange)
			f.sync(Work)
			f.requireSame()

			side(f, everyKindOfChange)
			want := f.contents(side(f, "pwd"))
			f.sync(Work)
			assert.Equal(t, want, f.contents(f.plan.Dir))
			assert.Equal(t, want, f.contents(f.work))
		})
	}
}

func TestHomeGoesInAtOnceAndComesOutAfterATurn(t *testing.T) {
	f := newFolder(t)
	f.sh(f.top, "mkdir agent; echo one >agent/history")
	f.sync(Work)
	f.sh(f.home, "echo two >>history; ln -s /etc/passwd gate.ts")

	f.sync(Work)
	assert.Equal(t, "one", f.sh(f.plan.Home, "cat *"))
	f.sync(Turn)
	assert.Equal(t, "history\none\ntwo", f.sh(f.plan.Home, "ls; cat *"))

	f.newSandbox()
	f.sync(Work)
	assert.Equal(t, "one\ntwo", f.sh(f.home, "cat history"))
}
