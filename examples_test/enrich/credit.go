// Package enrich adds to orders what two other streams know: the advert that
// led to each, and the discount in force. It is a worked example of an interval
// join and of broadcast rules.
package enrich

import "time"

// Lookback is how long before an order a click on an advert still counts.
const Lookback = time.Hour

// Order is a user's purchase of one product.
type Order struct {
	User, Product string
	Cents         int
}

// Click is a user's click on an advert.
type Click struct{ User, Advert string }

// Sale is an order's value, credited to an advert.
type Sale struct {
	Advert string
	Cents  int
}

// Credit emits a Sale for an order and a click that came before it.
func Credit(o Order, c Click, emit func(Sale)) { emit(Sale{c.Advert, o.Cents}) }
