package explore

import "slices"

// shrinkStrikes looks for a failing run with fewer strikes: without half of them, then
// without a quarter, and so on. try returns a run of a recipe that fails, or nil.
func shrinkStrikes(r recipe, try func(recipe) *run) fixed {
	best := r.strikes
	for improved := true; improved; {
		improved = false
		for size := len(best); size > 0; size /= 2 {
			for to := len(best); to > 0; to = min(to-size, len(best)) {
				if failed := try(recipe{r.choices, slices.Concat(best[:max(to-size, 0)], best[to:]), r.bare}); failed != nil && len(failed.strikes) < len(best) {
					best, improved = failed.strikes, true
				}
			}
		}
	}
	return best
}

// maxShrinks bounds the runs spent on one failure.
const maxShrinks = 500

// shrinkChoices looks for a failing run whose decisions depart less from the script.
func shrinkChoices(r recipe, try func(recipe) *run) listed {
	best, tries := r.choices, 0
	attempt := func(candidate listed) bool {
		if tries++; tries > maxShrinks {
			return false
		}
		failed := try(recipe{candidate, r.strikes, r.bare})
		if failed == nil || slices.Compare(cost(failed.recipe().choices), cost(best)) >= 0 {
			return false
		}
		best = failed.recipe().choices
		return true
	}
	for improved := true; improved; {
		improved = false
		for size := len(best); size > 0; size /= 2 {
			for from := (len(best) - 1) / size * size; from >= 0; from -= size {
				to := min(from+size, len(best))
				if from >= to || slices.Max(best[from:to]) == 0 {
					continue
				}
				undone := slices.Clone(best)
				clear(undone[from:to])
				improved = attempt(undone) || attempt(slices.Concat(best[:from], best[to:])) || improved
			}
		}
		for i := 0; i < len(best); i++ {
			if best[i] > 1 {
				nearer := slices.Clone(best)
				nearer[i]--
				improved = attempt(nearer) || improved
			}
		}
	}
	return best
}

// cost orders schedules by their moves: how many, how far, and how late.
func cost(choices listed) []int {
	moves, distance := 0, 0
	for _, c := range choices {
		moves += min(int(c), 1)
		distance += int(c)
	}
	return []int{moves, distance, len(choices)}
}
