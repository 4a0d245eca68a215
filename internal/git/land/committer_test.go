package land_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/andon/andon/api"
	"github.com/andon/andon/internal/git/gittest"
)

// signer is a script that installs a fake gpg, which records each signature.
const signer = `printf '#!/bin/sh\ncat >/dev/null; echo "$PWD" >>"%s/signed"; printf "\\\\n[GNUPG:] SIG_CREATED \\\\n" >&2
echo -----BEGIN PGP SIGNATURE-----; echo -----END PGP SIGNATURE-----' "$TOP" >"$TOP/gpg"; chmod +x "$TOP/gpg"
git config commit.gpgSign yes; git config gpg.program "$TOP/gpg"`

func TestTheCommitsThatLandAreSignedIfTheUserSignsAndNoOthersAre(t *testing.T) {
	t.Parallel()
	for strategy, want := range map[api.Strategy]struct{ landed, signatures int }{
		api.Squash: {1, 1}, api.Merge: {2, 2}, api.Rebase: {2, 3},
	} {
		f := gittest.New(t)
		w := f.Session("echo one >one; git add one; git commit -qm one; echo loose >loose")
		f.Sh(f.Repo, "git commit -q --allow-empty -m theirs;"+signer)

		f.Save(w)
		f.Land(w, strategy)

		assert.Equal(t, want.landed, strings.Count(f.Sh(f.Repo, "git log --format=raw"), "\ngpgsig "), strategy)
		assert.Equal(t, slices.Repeat([]string{f.Repo}, want.signatures), strings.Split(f.Sh(f.Dir, "cat signed"), "\n"), strategy)
	}
}

func TestNothingLandsUnsignedWhenSigningFails(t *testing.T) {
	t.Parallel()
	f := gittest.New(t)
	w := f.Session("echo loose >loose; git config commit.gpgSign true; git config gpg.program false")

	f.Problem(f.TryToLand(gittest.LandingOf(w, api.Squash)), "cant_sign")
	assert.Equal(t, "first", f.Sh(f.Repo, "git log --format=%s"))
}
