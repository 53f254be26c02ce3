package session

import (
	"fmt"
	"testing"
	"time"
)

func TestARecordingsPicturesAreTakenOnlyAtRest(t *testing.T) {
	t.Parallel()
	v := open(t, `<button onclick="document.body.append(document.createElement('hr'))">Add</button>`, nil)
	v.KeepPictures(false)
	hasPicture := func() string {
		since := Mark()
		v.Photograph(t.Context(), fmt.Sprint("s", since), Node{})
		return fmt.Sprint(len(v.Pictures(since, func(string) bool { return false })) > 0)
	}
	if hasPicture() == "true" {
		t.Error("a step waited for its picture")
	}
	v.eventually("true", func() string {
		v.Rest()
		<-time.After(300 * time.Millisecond) // the agent thinks
		return hasPicture()
	})
	v.click("text=Add")
	if hasPicture() == "true" {
		t.Error("a step has the picture of another scene")
	}
}
