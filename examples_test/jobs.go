package examples

import "strings"

// Payment is a payment or a receipt. Money is kept in whole cents.
type Payment struct {
	User  string
	Cents int
}

// Verdict says whether a user's payments and receipts agree.
type Verdict struct {
	User  string
	Match bool
}

// Reconcile compares one user's totals.
func Reconcile(user string, payments, receipts []Payment) Verdict {
	return Verdict{user, total(payments) == total(receipts)}
}

func total(payments []Payment) (cents int) {
	for _, p := range payments {
		cents += p.Cents
	}
	return cents
}

// WithUpper emits a word and its upper-case form.
func WithUpper(word string, emit func(string)) {
	emit(word)
	emit(strings.ToUpper(word))
}
