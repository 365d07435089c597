// Package schedule reads a cron's schedule and finds its times.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // the manager's image has no zone files

	"github.com/robfig/cron/v3"
)

const (
	maxLength = 1000
	// horizon outlasts the longest gap of a schedule that fires at all: eight
	// years, between two 29ths of February.
	horizon = 9 * 366 * 24 * time.Hour
	// unrestricted marks a field that the parser read as "*" or "?".
	unrestricted = 1 << 63
)

// Schedule is either a set of local times or an interval.
type Schedule struct {
	fields *cron.SpecSchedule
	every  time.Duration
}

// Zone loads a zone by its IANA name.
func Zone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" || strings.EqualFold(name, "Local") {
		return nil, errors.New("unknown time zone; give an explicit IANA name, such as Europe/Berlin")
	}
	return zone, nil
}

// Parse reads a schedule in the zone that it names itself, or else in the given one.
func Parse(text string, zone *time.Location) (Schedule, error) {
	if len(text) > maxLength {
		return Schedule{}, fmt.Errorf("is longer than %d bytes; use ranges and steps", maxLength)
	}
	namesZone := strings.HasPrefix(text, "TZ=") || strings.HasPrefix(text, "CRON_TZ=")
	if namesZone && !strings.Contains(text, " ") { // the parser would panic
		return Schedule{}, errors.New("names only a zone; add a space and five fields")
	}
	parsed, err := cron.ParseStandard(text)
	if err != nil {
		return Schedule{}, fmt.Errorf(`%w; give five fields, such as "30 2 * * *", or a word such as @daily`, err)
	}
	var s Schedule
	switch parsed := parsed.(type) {
	case cron.ConstantDelaySchedule:
		s.every = parsed.Delay
	case *cron.SpecSchedule:
		if s.fields = parsed; !namesZone {
			parsed.Location = zone
		}
	}
	return s, nil
}

// Next is the first time after the given one, or zero if there is none. An
// interval counts from the anchor.
func (s Schedule) Next(anchor, after time.Time) time.Time {
	if s.fields != nil {
		return s.between(after, after.Add(horizon))
	}
	return anchor.Add(max(after.Sub(anchor), 0).Truncate(s.every)).Add(s.every)
}

// Latest is the last time after the anchor and up to now, or zero if there is
// none. Its cost does not grow with the number of earlier ones.
func (s Schedule) Latest(anchor, now time.Time) (latest time.Time) {
	elapsed := now.Sub(anchor)
	if s.fields == nil {
		if elapsed < s.every {
			return latest
		}
		return anchor.Add(elapsed.Truncate(s.every))
	}
	reach := min(elapsed, horizon)
	for window := time.Minute; ; window *= 4 {
		for t := s.between(now.Add(-min(window, reach)), now); !t.IsZero(); t = s.between(t, now) {
			latest = t
		}
		if !latest.IsZero() || window >= reach {
			return latest
		}
	}
}

// between walks real time and looks at the local clock, so a skipped time never
// fires and a repeated one does twice. The parser's own search goes by local
// hours, and errs where a zone skips midnight or half an hour.
func (s Schedule) between(after, until time.Time) time.Time {
	f := s.fields
	for t := after.Truncate(time.Minute).Add(time.Minute).In(f.Location); !t.After(until); {
		hour, minute, _ := t.Clock()
		today := s.firesOn(t)
		switch {
		case !today && hour < 21: // short of midnight, even if the clock jumps
			t = t.Add(time.Duration(21-hour) * time.Hour)
		case !today || f.Hour&(1<<hour) == 0: // clocks change on a quarter hour
			t = t.Add(time.Duration(15-minute%15) * time.Minute)
		case f.Minute&(1<<minute) == 0:
			t = t.Add(time.Minute)
		default:
			return t
		}
	}
	return time.Time{}
}

func (s Schedule) firesOn(t time.Time) bool {
	f := s.fields
	_, month, day := t.Date()
	byDate, byWeekday := f.Dom&(1<<day) != 0, f.Dow&(1<<t.Weekday()) != 0
	if f.Month&(1<<month) == 0 {
		return false
	}
	if (f.Dom|f.Dow)&unrestricted != 0 {
		return byDate && byWeekday
	}
	return byDate || byWeekday
}
