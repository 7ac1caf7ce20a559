package driver

// rest has the operators that gather records pass them on, upstream first, and
// reports whether any had some.
func (d *Driver) rest() (emitted bool) {
	for _, rest := range d.resters {
		if !rest() {
			continue
		}
		if emitted = true; d.Explorer != nil {
			d.Scheduler.Drain(false)
		}
	}
	return emitted
}

// quiesce returns when neither those operators nor the guest has more to pass on.
func (d *Driver) quiesce() {
	for more := true; more; more = d.rest() {
		if d.Guest != nil {
			d.Guest.Settle()
		}
	}
}

// Call tells apart the records that a plain run would have rested between, since
// different calls of the test led to them. It needs an Explorer.
func (d *Driver) Call() int { return d.Scheduler.Call() }
