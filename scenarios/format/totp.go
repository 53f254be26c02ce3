package format

import (
	"crypto/hmac"
	"crypto/sha1"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"strings"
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
	isUnderWay := !s.Now.IsZero()
	if left := time.Until(time.Now().Truncate(codePeriod).Add(codePeriod)); left < codeMargin && isUnderWay {
		time.Sleep(left)
	}
	return codeAt(key, time.Now()), nil
}

// codeAt follows RFC 6238, with six digits.
func codeAt(key []byte, at time.Time) string {
	mac := hmac.New(sha1.New, key)
	mac.Write(binary.BigEndian.AppendUint64(nil, uint64(at.Unix())/uint64(codePeriod.Seconds())))
	sum := mac.Sum(nil)
	return fmt.Sprintf("%06d", (binary.BigEndian.Uint32(sum[sum[len(sum)-1]&0xf:])&0x7fffffff)%1_000_000)
}
