package interval

import (
	"fmt"
	"time"

	"github.com/streamtest/streamtest/harness/internal/why"
	"github.com/streamtest/streamtest/internal/show"
)

// Explain implements flow.Operator. It reports the records that an outer join has yet
// to give up on, and why a join has given nothing.
func (j *Join) Explain(r *why.Report) {
	j.Operator.Explain(r)
	var waiting why.Sample
	for slot := range j.Slots {
		input, at := j.place(slot)
		if !j.kind.keeps(input) {
			continue
		}
		for range j.records[slot][j.matched[slot]:] {
			if expiry := j.expiry(input, at); waiting.Counts(expiry) {
				waiting.Keep(expiry, func() string {
					return fmt.Sprintf("%s, %s at %s: comes alone at watermark %s", why.Key(j.Value(j.KeyOf(slot)).Interface()), why.Sides[input], why.Time(at), why.Time(expiry))
				})
			}
		}
	}
	if waiting.Total > 0 {
		r.Section("holds %s that may yet find a partner", show.Count(waiting.Total, "record"))
		waiting.List(r)
		r.NeedsWatermark(waiting.First())
	}
	j.ExplainJoin(r, j.out, j.distance, j.miss)
}

// distance is how far outside the interval a pair is. It is not positive for one inside.
func (j *Join) distance(left, right why.Sighting) int64 {
	apart := right.Start - left.Start
	return max(j.lower[0]-apart, apart-j.upper[0])
}

func (j *Join) miss(left, right why.Sighting) string {
	pair := fmt.Sprintf("the nearest pair (%s, left at %s, right at %s)", why.Key(left.Key), why.Time(left.Start), why.Time(right.Start))
	distance := j.distance(left, right)
	if distance <= 0 {
		return pair + " is within the interval, but the second came exactly at the watermark that had removed the first"
	}
	return fmt.Sprintf("%s missed by %s: the right must be from %s to %s", pair, length(distance), why.Time(left.Start+j.lower[0]), why.Time(left.Start+j.upper[0]))
}

func length(ms int64) string {
	const year = 365 * 24 * int64(time.Hour/time.Millisecond)
	if ms >= 2*year {
		return fmt.Sprintf("about %d years", ms/year)
	}
	return (time.Duration(ms) * time.Millisecond).String()
}
