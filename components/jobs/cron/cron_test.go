package cron_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/upspout/upspout/components/jobs/cron"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func ExampleParse() {
	schedule, err := cron.Parse("0 15 10 ? * 6L", "Europe/Paris")
	if err != nil {
		panic(err)
	}
	fmt.Println(schedule.Next(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)))
	// Output: 2026-01-30 09:15:00 +0000 UTC true
}

// expectFires checks the fire times that follow after. All are in UTC; "none" is the schedule's end.
func expectFires(t *testing.T, expression, zone, after string, want ...string) {
	t.Helper()
	schedule, err := cron.Parse(expression, zone)
	require.NoError(t, err)
	at, err := time.Parse(time.DateTime, after)
	require.NoError(t, err)
	var got []string
	for ok := true; ok && len(got) < len(want); {
		if at, ok = schedule.Next(at); ok {
			got = append(got, at.Format(time.DateTime))
		} else {
			got = append(got, "none")
		}
	}
	assert.Equal(t, want, got, "%s in %q after %s", expression, zone, after)
}

func TestQuartzExpressionsFireAsInQuartz(t *testing.T) {
	t.Parallel()
	for _, c := range [][]string{
		{"0 0 0 1W * ?", "2025-11-18 10:15:00", "2025-12-01 00:00:00"},
		{"0 0 0 1W * ?", "2026-01-01 00:00:00", "2026-02-02 00:00:00"},
		{"59 59 23 L * ?", "2025-11-18 10:15:00", "2025-11-30 23:59:59"},
		{"0 15 10 * * ? 2005", "2005-06-01 10:14:00", "2005-06-01 10:15:00"},
		{"0 15 10 * * ? 2005", "2006-06-30 10:14:59", "none"},
		{"0 15 10 L 2 ? 2004", "2004-02-28 10:15:00", "2004-02-29 10:15:00", "none"},
		{"0 15 10 L-2 * ? 2010", "2010-10-28 10:15:00", "2010-10-29 10:15:00"},
		{"0 15 10 1,L * ? 2010", "2010-02-27 10:15:00", "2010-02-28 10:15:00", "2010-03-01 10:15:00"},
		{"0/30 1 2 * * ? *", "2026-01-01 02:01:30", "2026-01-02 02:01:00"},
		{"0/5 * * * * ?", "2026-01-01 00:00:55", "2026-01-01 00:01:00"},
		{"5/15 * * * * ?", "2026-01-01 00:00:50", "2026-01-01 00:01:05"},
		{"0 0 12 15W * ?", "2026-08-01 00:00:00", "2026-08-14 12:00:00"},
		{"0 0 12 ? * 2", "2026-01-01 00:00:00", "2026-01-05 12:00:00"},
		{"0 0 12 ? * L", "2026-01-01 00:00:00", "2026-01-03 12:00:00"},
		{"0 15 10 ? * 6L", "2026-01-01 00:00:00", "2026-01-30 10:15:00"},
		{"0 15 10 ? * 6#3", "2026-01-01 00:00:00", "2026-01-16 10:15:00"},

		{"0 0 0 1W * ?", "2026-07-15 00:00:00", "2026-08-03 00:00:00"},
		{"0 0 0 31W * ?", "2026-04-01 00:00:00", "2026-05-29 00:00:00", "2026-07-31 00:00:00"},
		{"0 0 0 LW * ?", "2026-01-01 00:00:00", "2026-01-30 00:00:00", "2026-02-27 00:00:00"},
		{"0 0 0 L-1W * ?", "2026-05-01 00:00:00", "2026-05-29 00:00:00"},
		{"0 0 0 L-30 * ?", "2026-01-01 00:00:00", "2026-03-01 00:00:00"},
		{"0 0 0 2W,16 * ?", "2026-05-01 00:00:00", "2026-05-16 00:00:00", "2026-06-02 00:00:00"},
		{"0 0 0 ? * fri#5", "2026-01-31 00:00:00", "2026-05-29 00:00:00"},
		{"0 0 0 ? July FRIL", "2026-01-01 00:00:00", "2026-07-31 00:00:00"},
		{"0 0 22-2/2 * * ?", "2026-01-01 03:00:00", "2026-01-01 22:00:00", "2026-01-02 00:00:00", "2026-01-02 02:00:00"},
		{"0 0 0 1 NOV-FEB ?", "2026-01-15 00:00:00", "2026-02-01 00:00:00", "2026-11-01 00:00:00"},
		{"0 0 0 1 7/6 ?", "2026-01-01 00:00:00", "2026-07-01 00:00:00", "2027-07-01 00:00:00"},
		{"/20\t* * * *  ?", "2026-01-01 00:00:40", "2026-01-01 00:01:00"},
		{"0 0 0 1 1 ? 2030/100", "2026-01-01 00:00:00", "2030-01-01 00:00:00", "2130-01-01 00:00:00", "none"},
		{"0 0 0 29 2 ?", "2096-03-01 00:00:00", "2104-02-29 00:00:00"},
		{"0 0 0 30 2 ?", "2026-01-01 00:00:00", "none"},
		{"* * * * * ?", "0001-01-01 00:00:00", "1970-01-01 00:00:00"},
		{"* * * * * ?", "9999-01-01 00:00:00", "none"},
	} {
		expectFires(t, c[0], "", c[1], c[2:]...)
	}
}

func TestQuirksOfQuartzAreNotCopied(t *testing.T) {
	t.Parallel()
	expectFires(t, "0 0 0 ? * MON/2", "", "2026-01-05 00:00:00", "2026-01-07 00:00:00", "2026-01-09 00:00:00", "2026-01-12 00:00:00")
	expectFires(t, "0 0 12 15W * ?", "", "2026-03-16 00:00:00", "2026-03-16 12:00:00")
}

func TestFiveFieldsAreUnixCron(t *testing.T) {
	t.Parallel()
	for _, c := range [][]string{
		{"*/15 * * * *", "2026-01-01 00:00:00", "2026-01-01 00:15:00"},
		{"*/60 */24 * * *", "2026-01-01 00:00:00", "2026-01-02 00:00:00"},
		{"0 9 * * 1", "2026-01-01 00:00:00", "2026-01-05 09:00:00"},
		{"0 9 * * 0", "2026-01-01 00:00:00", "2026-01-04 09:00:00"},
		{"0 9 * * 7", "2026-01-01 00:00:00", "2026-01-04 09:00:00"},
		{"0 9 * * 6-7", "2026-01-01 00:00:00", "2026-01-03 09:00:00", "2026-01-04 09:00:00", "2026-01-10 09:00:00"},
		{"0 9 * * sat-sun", "2026-01-01 00:00:00", "2026-01-03 09:00:00", "2026-01-04 09:00:00", "2026-01-10 09:00:00"},
		{"0 0 13 * FRI", "2026-01-08 00:00:00", "2026-01-09 00:00:00", "2026-01-13 00:00:00"},  // either day field
		{"0 0 */2 * FRI", "2026-01-01 00:00:00", "2026-01-09 00:00:00", "2026-01-23 00:00:00"}, // both, after a star
	} {
		expectFires(t, c[0], "", c[1], c[2:]...)
	}
}

func TestAFixedHourFiresOnceAtAClockChange(t *testing.T) {
	t.Parallel()
	const newYork = "America/New_York" // 07:00 UTC on 8 March is 03:00; 06:00 UTC on 1 November is 01:00 again
	expectFires(t, "0 30 2 * * ?", newYork, "2026-03-07 12:00:00", "2026-03-08 07:00:00", "2026-03-09 06:30:00")
	expectFires(t, "0 30 2 * * ?", newYork, "2026-03-08 06:59:59", "2026-03-08 07:00:00")
	expectFires(t, "0 0/30 2,3 * * ?", newYork, "2026-03-08 00:00:00", "2026-03-08 07:00:00", "2026-03-08 07:30:00")
	expectFires(t, "0 30 1 * * ?", newYork, "2026-10-31 12:00:00", "2026-11-01 05:30:00", "2026-11-02 06:30:00")
	expectFires(t, "0 30 1 * * ?", newYork, "2026-11-01 06:10:00", "2026-11-02 06:30:00")
	expectFires(t, "0 15 2 * * ?", "Australia/Lord_Howe", "2026-10-03 00:00:00", "2026-10-03 15:30:00", "2026-10-04 15:15:00")
	expectFires(t, "0 0 12 30 12 ? 2011", "Pacific/Apia", "2011-01-01 00:00:00", "2011-12-30 10:00:00", "none") // a lost day
}

func TestAWildcardHourFollowsElapsedTime(t *testing.T) {
	t.Parallel()
	const newYork = "America/New_York"
	expectFires(t, "0/5 * * * * ?", newYork, "2026-03-08 06:59:50", "2026-03-08 06:59:55", "2026-03-08 07:00:00", "2026-03-08 07:00:05")
	expectFires(t, "0/5 * * * * ?", newYork, "2026-11-01 05:59:50", "2026-11-01 05:59:55", "2026-11-01 06:00:00", "2026-11-01 06:00:05")
	expectFires(t, "0 30 * * * ?", newYork, "2026-03-08 06:00:00", "2026-03-08 06:30:00", "2026-03-08 07:30:00")
	expectFires(t, "30 * * * *", newYork, "2026-11-01 05:00:00", "2026-11-01 05:30:00", "2026-11-01 06:30:00", "2026-11-01 07:30:00")
}

func TestZonesHoldAcrossTheEndOfADistantLeapYear(t *testing.T) {
	t.Parallel()
	expectFires(t, "0 0 12 1 1 ?", "America/New_York", "2040-12-31 06:00:00", "2041-01-01 17:00:00")
	expectFires(t, "0 0 12 1 7 ? 2199", "America/New_York", "2026-01-01 00:00:00", "2199-07-01 16:00:00", "none")
}

func TestARefusalSaysHowToWriteIt(t *testing.T) {
	t.Parallel()
	for expression, want := range map[string]string{
		"0 0 * * * *":             `write "0 0 * * * ?"`,
		"0 0 * 4 * *":             `write "0 0 * 4 * ?"`,
		"0 0 * * * 4":             `write "0 0 * ? * 4" (1 is Sunday)`,
		"0 0 * 4 * 4":             `write "0 0 * 4 * ?" or "0 0 * ? * 4"`,
		"0 0 * ? * ?":             `write "0 0 * * * ?"`,
		"0 43 9 ? * SAT,SUN,L":    "day of week: a list can't hold L or #: write one alone",
		"0 0 0 ? * 2#1,6#3":       "write one alone",
		"0/5 * * 32W 1 ?":         "W must follow one day from 1 to 31: write it as 15W",
		"0 0 0 1-5W * ?":          "write it as 15W",
		"0/120 0 8-18 ? * 2-6":    `second: the step in "0/120" is above 59`,
		"0/ 0 8-18 ? * 2-6":       "write it as 0/2",
		"0/0 * * * * ?":           "a step of 1 or more",
		"* * * * Foo ?":           `month: "FOO" is not allowed: write 1 to 12, or JAN to DEC`,
		"L 30 * * * ?":            "L, W and # stand only in the day fields",
		"0 0 0 ? * 0":             "write 1 (Sunday) to 7",
		"0 0 0 ? * 6#6":           "write it as 6#3",
		"0 0 0 L-31 * ?":          "with n up to 30",
		"0 0 24 * * ?":            "write 0 to 23",
		"0 0 +1 * * ?":            "write 0 to 23",
		"0 0 1- * * ?":            "write it as 0-23",
		"0 0 1, * * ?":            "write it as 1,2,3",
		"? 0 0 * * ?":             "write * for every value",
		"0 0 0 * * ? 2030-2020":   "write 2020-2030",
		"0 0 0 * * ? 2200":        "write 1970 to 2199",
		"":                        "it needs 5 to 7 fields, and has 0",
		"0 0 0 * * ? * *":         "and has 8",
		"@daily":                  `write "0 0 0 * * ?"`,
		"@every 5m":               "there are no macros",
		"CRON_TZ=UTC 0 0 * * *":   "set it apart",
		"0/5 * * * ?":             `write "0/5 * * * *"`,
		"0 0 L * *":               "read as Unix cron",
		"0 0 * * 8":               "write 0 (Sunday) to 7",
		strings.Repeat("1,", 2e3): "at most 2048 bytes",
	} {
		_, err := cron.Parse(expression, "")
		if !assert.ErrorContains(t, err, want, expression) {
			continue
		}
		for _, advice := range advised.FindAllStringSubmatch(err.Error(), -1) {
			_, err := cron.Parse(advice[1], "")
			assert.NoError(t, err, "the advice for %q", expression)
		}
	}
}

var advised = regexp.MustCompile(`(?:write|or|as in|and) "([^"]+)"`)

func TestOnlyIANAZonesAreKnown(t *testing.T) {
	t.Parallel()
	for _, zone := range []string{"Mars/Olympus", "Local", "+02:00", "../x"} {
		_, err := cron.Parse("* * * * *", zone)
		assert.ErrorContains(t, err, "write an IANA name", zone)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"0/5 * * * * ?", "0 15 10 1,L-2W,15W NOV-FEB ? 2020-2030/3", "0 0 22-2/2 ? * 6#3", "0 30 2 ? * FRIL", "*/5 1 13 * 5-7",
	} {
		f.Add(seed, uint32(1_772_953_000))
	}
	f.Fuzz(func(t *testing.T, expression string, second uint32) {
		schedule, err := cron.Parse(expression, "America/New_York")
		if err != nil {
			return
		}
		after := time.Unix(int64(second), 0)
		fire, ok := schedule.Next(after)
		if !ok {
			return
		}
		require.True(t, fire.After(after))
		again, _ := schedule.Next(fire.Add(-time.Nanosecond))
		require.Equal(t, fire, again)
		last, _ := schedule.Last(after, fire)
		require.Equal(t, fire, last)
	})
}
