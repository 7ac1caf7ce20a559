package windowing

import "errors"

// Interval is the bounds of an interval join.
type Interval struct {
	Lower, Upper         int64
	OpenBelow, OpenAbove bool
	Made                 bool
	Err                  error
}

// Inclusive returns the least and greatest distance that joins.
func (i Interval) Inclusive() (lower, upper int64) {
	if i.OpenBelow {
		i.Lower++
	}
	if i.OpenAbove {
		i.Upper--
	}
	return i.Lower, i.Upper
}

// Check returns what is wrong with the interval.
func (i Interval) Check() error {
	switch lower, upper := i.Inclusive(); {
	case !i.Made:
		return errors.New("the window.Interval is empty; make one with window.Between")
	case i.Err == nil && lower > upper:
		return errors.New("no time lies between the bounds, so nothing could ever join; put the lower bound first")
	}
	return i.Err
}
