package main

import (
	"fmt"
	"slices"
	"strings"
)

// want is the verdicts that are right for a replay, and words that its reply must have.
type want struct {
	verdicts []string
	says     string
	// isFalseAlarm marks a known failure of an app that works, and so may store its record.
	isFalseAlarm bool
}

var (
	passes = want{verdicts: []string{"PASS"}}
	holds  = want{verdicts: []string{"PASS", "HEALED"}}
	fails  = want{verdicts: []string{"FAIL"}}
)

func (w want) green() bool { return green(w.verdicts[0]) }

// judge holds a reply against what is wanted, and against the records that the run left.
func (w want) judge(reply string, stored int, faultUnmet bool) (text string, wrong bool) {
	switch verdict := verdictOf(reply); {
	case stored > 1 || stored < 0 || (stored == 1 && !w.green() && !w.isFalseAlarm):
		return fmt.Sprintf("%s, but stored %d", verdict, stored), true
	case green(verdict) && stored == 0:
		return verdict + ", but stored nothing", true
	case faultUnmet:
		return verdict + " before the write", true
	case !strings.Contains(reply, w.says):
		return verdict + ", without the cause", true
	case w.isFalseAlarm && verdict == "FAIL":
		return "FAIL, a known false alarm", false
	default:
		return verdict, !slices.Contains(w.verdicts, verdict)
	}
}

func green(verdict string) bool { return verdict == "PASS" || verdict == "HEALED" }

func verdictOf(reply string) string {
	verdict, _, _ := strings.Cut(firstLine(reply), " ")
	return verdict
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
