package workmodel_test

import (
	"math/rand/v2"
	"slices"
)

// step is one action. It draws its choices from its own seed, so it still
// makes sense when shrinking has removed the steps before it.
type step struct {
	number int
	seed   uint64
	action func(*world)
}

// actions are drawn in proportion to their weights. Every sequence has the first two.
var actions = []struct {
	weight int
	run    func(*world)
}{
	{26, (*world).editInSession},
	{14, (*world).land},
	{7, (*world).commitInSession},
	{7, (*world).mergeBase},
	{5, (*world).rebaseOntoBase},
	{2, (*world).previewForLater},
	{6, (*world).checkpoint},
	{6, (*world).rewind},
	{3, (*world).fork},
	{2, (*world).startSession},
	{2, (*world).deleteWorktree},
	{1, (*world).resume},
	{1, (*world).remove},
	{9, (*world).commitOnBase},
	{2, (*world).commitOnRelease},
	{5, (*world).resetBase},
	{2, (*world).amendBase},
	{3, (*world).rebaseBase},
}

// generate returns the steps of a seed. The last one is a landing, which shows what the others did.
func generate(seed uint64, maxLength int) []step {
	random := rand.New(rand.NewPCG(seed, 0))
	var weighted []func(*world)
	for i, action := range actions {
		// Each sequence leaves some actions out and stresses others, so that rare combinations come up.
		emphasis := []int{0, 0, 2, 2, 6}[random.IntN(5)]
		if i < 2 {
			emphasis = 2
		}
		weighted = append(weighted, slices.Repeat([]func(*world){action.run}, emphasis*action.weight)...)
	}
	length := maxLength - random.IntN(maxLength*2/3+1)
	steps := make([]step, length)
	for i := range steps {
		steps[i] = step{number: i + 1, seed: random.Uint64(), action: weighted[random.IntN(len(weighted))]}
	}
	steps[length-1].action = (*world).land
	return steps
}

// shrink removes steps for as long as the sequence still fails in the same way.
func shrink(steps []step, failed *failure, run func([]step) *failure) *failure {
	steps = slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return s.number > failed.step })
	for progress := true; progress; {
		progress = false
		for i := range slices.Backward(steps) {
			fewer := slices.Delete(slices.Clone(steps), i, i+1)
			if again := run(fewer); again != nil && again.kind == failed.kind {
				steps = fewer
				failed = again
				progress = true
			}
		}
	}
	return failed
}
