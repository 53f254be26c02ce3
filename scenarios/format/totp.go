package format

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
	"time"
)

const (
	codePeriod = 30 * time.Second
	// codeMargin is the time that a code needs to reach a backend which takes only the current one.
	codeMargin = 2 * time.Second
)

// oneTimeCode is what an authenticator app shows for a Base32 secret. It follows this machine's clock, as the backend does.
func (s *Scope) oneTimeCode(name string) (string, error) {
	secret, err := s.Secret(name)
	if err != nil {
		return "", err
	}
	plain := strings.NewReplacer(" ", "", "-", "", "=", "").Replace(strings.ToUpper(secret))
	key, err := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(plain)
	if err != nil || len(key) == 0 {
		return "", fmt.Errorf("{{totp.%s}} needs the secret %[1]s in Base32: the key that is shown beside the QR code", name)
	}
	if isUnderWay := !s.Now.IsZero(); !isUnderWay {
		return codeAt(key, time.Now()), nil
	}
	s.CodeDue = claimPeriod(plain, time.Now())
	return codeAt(key, s.CodeDue), nil
}

// claimed is, by secret, the start of the last period whose code this process has given out.
var claimed = struct {
	sync.Mutex
	periods map[string]time.Time
}{periods: map[string]time.Time{}}

// claimPeriod returns the start of the first period whose code is unused: a backend must refuse one that it has taken.
func claimPeriod(secret string, now time.Time) time.Time {
	claimed.Lock()
	defer claimed.Unlock()
	start := now.Add(codeMargin).Truncate(codePeriod)
	if last := claimed.periods[secret]; !start.After(last) {
		start = last.Add(codePeriod)
	}
	claimed.periods[secret] = start
	return start
}

// codeAt follows RFC 6238, with six digits.
func codeAt(key []byte, at time.Time) string {
	mac := hmac.New(sha1.New, key)
	mac.Write(binary.BigEndian.AppendUint64(nil, uint64(at.Unix())/uint64(codePeriod.Seconds())))
	sum := mac.Sum(nil)
	return fmt.Sprintf("%06d", (binary.BigEndian.Uint32(sum[sum[len(sum)-1]&0xf:])&0x7fffffff)%1_000_000)
}
