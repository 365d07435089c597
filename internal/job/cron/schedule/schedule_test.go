package schedule

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func parse(t *testing.T, text string) Schedule {
	t.Helper()
	s, err := Parse(text, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func at(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02T15:04Z07:00", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestTimesFollowEachOther(t *testing.T) {
	for text, times := range map[string]string{
		"10/20 0 * * *":     "2027-01-01T00:00Z 2027-01-01T00:10Z 2027-01-01T00:30Z 2027-01-01T00:50Z 2027-01-02T00:10Z",
		"0 0 ? JAN,mar Sun": "2027-01-25T00:00Z 2027-01-31T00:00Z 2027-03-07T00:00Z",
		// Either of two restricted day fields will do, and a step restricts.
		"0 0 */2 * mon": "2027-01-01T00:00Z 2027-01-03T00:00Z 2027-01-04T00:00Z 2027-01-05T00:00Z",
		"0 0 29 2 *":    "2096-02-29T00:00Z 2104-02-29T00:00Z",
		"@weekly":       "2027-01-01T00:00Z 2027-01-03T00:00Z 2027-01-10T00:00Z",
		"@every 90m":    "2027-01-01T00:07Z 2027-01-01T01:37Z 2027-01-01T03:07Z",
		// A skipped time does not fire, and a repeated one does twice.
		"TZ=America/New_York 30 2 * * *":      "2027-03-13T02:30-05:00 2027-03-15T02:30-04:00",
		"CRON_TZ=America/New_York 30 1 * * *": "2027-11-06T01:30-04:00 2027-11-07T01:30-04:00 2027-11-07T01:30-05:00 2027-11-08T01:30-05:00",
		// These zones skip midnight, and half an hour.
		"TZ=America/Santiago 0 5 * * sat":  "2024-09-07T05:00-04:00 2024-09-14T05:00-03:00",
		"TZ=Australia/Lord_Howe 0 3 * * *": "2024-10-05T03:00+10:30 2024-10-06T03:00+11:00",
	} {
		s, list := parse(t, text), strings.Fields(times)
		anchor := at(t, list[0])
		for i := 1; i < len(list); i++ {
			want := at(t, list[i])
			if got := s.Next(anchor, at(t, list[i-1])); !got.Equal(want) {
				t.Errorf("%s: after %s comes %s, not %s", text, list[i-1], got, want)
			}
			if got := s.Latest(anchor, want.Add(59*time.Second)); !got.Equal(want) {
				t.Errorf("%s: the latest at %s is %s", text, want, got)
			}
		}
	}
}

func TestImpossibleDateNeverFires(t *testing.T) {
	s, now := parse(t, "0 0 30 2 *"), at(t, "2027-01-01T00:00Z")
	if next, latest := s.Next(now, now), s.Latest(time.Time{}, now); !next.IsZero() || !latest.IsZero() {
		t.Errorf("fires at %s and %s", latest, next)
	}
}

func TestSearchMissesNoMinuteAroundAChangeOfClocks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 200 {
		text := strings.Join([]string{
			"TZ=" + pick("Europe/Berlin", "America/Havana", "America/Nuuk", "Africa/Cairo", "Pacific/Chatham", "Australia/Lord_Howe", "Antarctica/Troll"),
			pick("0", "50", "*/20"), pick("*", "0", "1", "2", "3", "23"), "* *", pick("*", "fri", "sat", "sun"),
		}, " ")
		s := parse(t, text)
		_, change := time.Date(2024, time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, s.fields.Location).ZoneBounds()
		last := change.Add(-48 * time.Hour)
		for now := last.Add(time.Minute); now.Before(change.Add(48 * time.Hour)); now = now.Add(time.Minute) {
			if !s.firesOn(now) || s.fields.Hour&(1<<now.Hour()) == 0 || s.fields.Minute&(1<<now.Minute()) == 0 {
				continue
			}
			if got := s.Next(last, last); !got.Equal(now) {
				t.Fatalf("%s: after %s comes %s, not %s", text, last, got, now)
			}
			last = now
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "TZ=", "TZ=UTC", "CRON_TZ= ", "* * * * *", ", , , , ,", "@every -1s", "@every 2562047h", "*/0 * * * *"} {
		f.Add(seed)
	}
	now := time.Unix(1_800_000_000, 0)
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := Parse(text, time.UTC); err == nil {
			if next := s.Next(now, now); !next.IsZero() && !next.After(now) {
				t.Errorf("%q comes next at %s", text, next)
			}
		}
	})
}
