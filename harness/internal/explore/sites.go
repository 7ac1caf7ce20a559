package explore

import (
	"math/rand/v2"

	"github.com/streamtest/streamtest/harness/internal/schedule"
)

// siteID is a hash of a schedule.Site, and so the same in every process.
type siteID uint32

// place is a site that some run has been to.
type place struct {
	schedule.Site
	id siteID
	// visits is how often the last run that came here did.
	visits int32
	// asides is how many runs were set aside after their last trouble struck here.
	asides int
}

// shunned reports whether a strike here is to be left out. A run that is set aside shows
// nothing, and its goroutines stay for good and slow down every later look for a mutex. So
// a site that leads to many is struck less and less often.
func (p *place) shunned(rng *rand.Rand) bool {
	const free = 8
	return p.asides > free && rng.IntN(p.asides*p.asides*p.asides) >= free*free*free
}

// visit is the nth time, from 0, that a run comes to a site.
type visit struct {
	site siteID
	n    int32
}

// strike is a departure from a plain run at a visit. What its value means is up to the site.
type strike struct {
	visit
	value int64
}

// sites is all that the search has seen.
type sites struct {
	all    map[schedule.Site]*place
	byID   map[siteID]*place
	byKind [schedule.Troubles][]*place
}

func (s *sites) find(site schedule.Site) *place {
	if p := s.all[site]; p != nil {
		return p
	}
	id := mixText(mix(uint32(site.Kind), uint32(site.Node)), site.What)
	if site.After {
		id = mix(id, 1)
	}
	p := &place{Site: site, id: siteID((id ^ id>>25) % (1 << 25)), visits: 1}
	if s.all == nil {
		s.all, s.byID = map[schedule.Site]*place{}, map[siteID]*place{}
	}
	s.all[site], s.byID[p.id], s.byKind[site.Kind] = p, p, append(s.byKind[site.Kind], p)
	return p
}

// count notes how often a run has come to each site.
func (s *sites) count(visits map[siteID]int32) {
	for id, n := range visits {
		s.byID[id].visits = n
	}
}

// blame counts a run that was set aside against its last fault, stop or kill, or else its last hold.
func (s *sites) blame(strikes []strike) {
	var last *place
	for _, st := range strikes {
		if p := s.byID[st.site]; last == nil || p.Kind > schedule.Delay || last.Kind <= schedule.Delay {
			last = p
		}
	}
	if last != nil {
		last.asides++
	}
}

// draw picks a visit to a site of one kind. A site that is visited often counts for no more
// than a few that are visited once, so that heartbeats do not use up the search.
func (s *sites) draw(rng *rand.Rand, kind schedule.Trouble) visit {
	const most = 6
	for places := s.byKind[kind]; ; {
		p := places[rng.IntN(len(places))]
		switch {
		case rng.Int32N(most) >= p.visits+1:
		case p.visits > most && rng.IntN(4) == 0: // the first and the last differ most from the rest
			return visit{p.id, rng.Int32N(2) * (p.visits - 1)}
		default:
			return visit{p.id, rng.Int32N(p.visits)}
		}
	}
}

// plan makes a run's choices at sites.
type plan interface {
	pick(at *place, v visit, draw func(*rand.Rand) int64) int64
}

// fixed repeats the strikes of an earlier run.
type fixed []strike

func (f fixed) pick(_ *place, v visit, _ func(*rand.Rand) int64) int64 {
	for _, s := range f {
		if s.visit == v {
			return s.value
		}
	}
	return 0
}
