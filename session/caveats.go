package session

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// oldestChrome is the first that keeps an answer's body past a navigation, and names a frame's parent.
const oldestChrome = 141

// caveatsOf are the ways in which a browser, or the state that a session starts from, falls short. storage may be nil.
func caveatsOf(product string, storage *StorageState) (caveats []string) {
	_, version, _ := strings.Cut(product, "/")
	major, _, _ := strings.Cut(version, ".")
	if number, err := strconv.Atoi(major); err == nil && number < oldestChrome {
		caveats = append(caveats, fmt.Sprintf("%s is older than %d, and loses answers and page loads: update it", product, oldestChrome))
	}
	if storage == nil {
		return caveats
	}
	var expired []string
	for _, cookie := range storage.Cookies {
		if cookie.Expires > 0 && int64(cookie.Expires) < time.Now().Unix() {
			expired = append(expired, cookie.Name)
		}
	}
	if expired != nil {
		caveats = append(caveats, fmt.Sprintf("--storage-state has cookies that have expired: %.200s", strings.Join(expired, ", ")))
	}
	return caveats
}
