package git_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
)

// signer is a stand-in for gpg, which notes each signature.
const signer = `printf '#!/bin/sh\ncat >/dev/null; echo "$PWD" >>"%s/signed"; printf "\\\\n[GNUPG:] SIG_CREATED \\\\n" >&2
echo -----BEGIN PGP SIGNATURE-----; echo -----END PGP SIGNATURE-----' "$TOP" >"$TOP/gpg"; chmod +x "$TOP/gpg"
git config commit.gpgSign yes; git config gpg.program "$TOP/gpg"`

func TestTheCommitsThatLandAreSignedIfTheUserSignsAndNoOthersAre(t *testing.T) {
	t.Parallel()
	for strategy, want := range map[api.Strategy]struct{ landed, signatures int }{
		api.Squash: {1, 1}, api.Merge: {2, 2}, api.Rebase: {2, 3},
	} {
		f := newFixture(t)
		w := f.session("echo one >one; git add one; git commit -qm one; echo loose >loose")
		f.sh(f.repo, "git commit -q --allow-empty -m theirs;"+signer)

		f.save(w)
		f.land(w, strategy)

		assert.Equal(t, want.landed, strings.Count(f.sh(f.repo, "git log --format=raw"), "\ngpgsig "), strategy)
		assert.Equal(t, slices.Repeat([]string{f.repo}, want.signatures), strings.Split(f.sh(f.dir, "cat signed"), "\n"), strategy)
	}
}

func TestNothingLandsUnsignedWhenSigningFails(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	w := f.session("echo loose >loose; git config commit.gpgSign true; git config gpg.program false")

	f.problem(f.tryToLand(landingOf(w, api.Squash)), "cant_sign")
	assert.Equal(t, "first", f.sh(f.repo, "git log --format=%s"))
}
