package enrich

import "time"

// Discount is a rule that applies to a product from a time until its next one.
type Discount struct {
	Product string
	Percent int
	From    time.Time
}

// Discounts holds every rule so far, by product.
type Discounts map[string][]Discount

// Add keeps a rule beside the earlier ones, which waiting orders may still need.
func (ds Discounts) Add(d Discount) { ds[d.Product] = append(ds[d.Product], d) }

// Apply returns o less the discount that was in force at the given time.
func (ds Discounts) Apply(o Order, at time.Time) Order {
	var latest Discount
	for _, d := range ds[o.Product] {
		if !d.From.After(at) && d.From.After(latest.From) {
			latest = d
		}
	}
	o.Cents -= o.Cents * latest.Percent / 100
	return o
}

// Waiting holds one user's orders, by event time in Unix milliseconds.
type Waiting map[int64][]Order

// Context is what Hold and Release need from an engine, for one user.
type Context interface {
	Time() time.Time
	State() (Waiting, bool)
	SetState(Waiting)
	ClearState()
	SetEventTimer(time.Time)
	Emit(Order)
}

// Hold keeps an order until the watermark reaches it. Priced at once, it could
// overtake its discount.
func Hold(c Context, o Order) {
	waiting, ok := c.State()
	if !ok {
		waiting = Waiting{}
	}
	at := c.Time().UnixMilli()
	waiting[at] = append(waiting[at], o)
	c.SetState(waiting)
	c.SetEventTimer(c.Time())
}

// Release emits the orders placed at the timer's time, with their discounts.
func Release(c Context, ds Discounts) {
	waiting, _ := c.State()
	at := c.Time().UnixMilli()
	for _, o := range waiting[at] {
		c.Emit(ds.Apply(o, c.Time()))
	}
	delete(waiting, at)
	if len(waiting) == 0 {
		c.ClearState()
		return
	}
	c.SetState(waiting)
}
