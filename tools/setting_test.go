package tools_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"edgepilot/scenarios"
)

func TestAnEnvironmentIsSavedAndReplayed(t *testing.T) {
	t.Parallel()
	s, app := shared(t), serve(t, map[string]string{"/": `<input aria-label="Day" id="day"><p style="height:2500px"></p>
		<button>Tell</button><script>
		document.querySelector('button').onclick = () => navigator.geolocation.getCurrentPosition(({ coords }) => did([
			/Pixel 7/.test(navigator.userAgent), navigator.userAgentData.mobile, navigator.maxTouchPoints, screen.width, devicePixelRatio,
			navigator.language, Intl.DateTimeFormat().format(), new Date().getHours(), day.value, coords.latitude, Notification.permission,
		].join(' ')))</script>`})
	s.must(t, "new_scenario", args{"device": "pixel 7", "locale": "de-DE", "timezone": "Asia/Tokyo", "clock": "2031-06-10T09:00",
		"geolocation": []float64{52.5, 0}, "permissions": []string{"notifications"}})
	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "fill", args{"target": "label=Day", "value": "{{today+1d}}"})
	s.must(t, "click", args{"target": "text=Tell"})
	const told = "true true 5 412 2.625 de-DE 10.6.2031 9 2031-06-11 52.5 granted"
	app.did(t, told)
	s.must(t, "save_scenario", args{"name": "abroad", "verify": true}, "PASS")
	app.did(t, told)
	s.must(t, "scenarios", args{"name": "abroad"}, "device pixel 7", "clock 2031")

	for want, bad := range map[string]args{
		`device "Nokia"`: {"device": "Nokia"}, `locale "German"`: {"locale": "German"}, `timezone "Mars/Base"`: {"timezone": "Mars/Base"},
		`clock "noon"`: {"clock": "noon"}, "geolocation [91 0]": {"geolocation": []int{91, 0}}, `"root"`: {"permissions": []string{"root"}},
		`"a b" is not a header`: {"headers": args{"a b": "c"}}, "value of X-Key": {"headers": args{"X-Key": "a\nb"}},
		"secret NONE is missing": {"headers": args{"X-Key": "{{secret.NONE}}"}},
	} {
		s.refuses(t, "new_scenario", bad, want)
	}
}

func TestHeadersAreSecretsThatOnlyTheAppGets(t *testing.T) {
	t.Parallel()
	const key, gate = "key-of-the-team-71", "gate-of-staging-52"
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		seen := fmt.Sprint("/got ", r.Header.Get("X-Key"), r.Header.Get("X-Gate"))
		switch {
		case r.URL.Path == "/away":
			http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/far", http.StatusFound)
		case r.URL.Path == "/far" || seen != "/got "+key+gate:
			fmt.Fprint(w, "Outside", seen)
		default:
			fmt.Fprint(w, `<!doctype html><a href="/away">Leave</a> `, seen)
		}
	}))
	defer front.Close()
	s := own(t, scenarios.Config{Headers: map[string]string{"x-gate": gate}})
	s.must(t, "new_scenario", args{"headers": args{"X-Key": key}})
	replies := s.must(t, "navigate", args{"url": front.URL}, "/got [redacted][redacted]") + s.must(t, "click", args{"target": "text=Leave"}) +
		s.must(t, "expect", args{"kind": "text", "value": "Outside/got", "match": "equals"}) +
		s.must(t, "save_scenario", args{"name": "gated", "verify": true}, "Verified: PASS") + s.must(t, "new_scenario", args{"setup": "gated"}, "PASS")
	has(t, read(t, s.file("gated")), `"X-Key": "{{secret.HEADER_X_KEY}}"`)
	has(t, read(t, filepath.Join(s.dir, "secrets.env")), key)
	if files := len(filesWith(t, s.dir, key)) + len(filesWith(t, s.dir, gate)); files != 1 || strings.Contains(replies, key) {
		t.Errorf("a header's value is in %d files, or in a reply", files)
	}
}

func TestAOneTimeCodeIsWorkedOutAtEachRun(t *testing.T) {
	t.Parallel()
	s, app := own(t, light(scenarios.Config{})), serve(t, map[string]string{"/": `<input aria-label="Code" autocomplete="one-time-code"><script>
		async function codeAt(time) {
			const key = await crypto.subtle.importKey('raw', new TextEncoder().encode('12345678901234567890'),
				{ name: 'HMAC', hash: 'SHA-1' }, false, ['sign']);
			const counter = new DataView(new ArrayBuffer(8));
			counter.setUint32(4, time / 30000);
			const sum = new DataView(await crypto.subtle.sign('HMAC', key, counter));
			return (sum.getUint32(sum.getUint8(19) & 15) & 0x7fffffff) % 1e6;
		}
		oninput = async ({ target }) =>
			did([await codeAt(Date.now()), await codeAt(Date.now() - 30000)].includes(Number(target.value)))</script>`})
	write(t, filepath.Join(s.dir, "secrets.env"), "KEY='gezd gnbv gy3t qojq gezd gnbv gy3t qojq'\nBAD=1!")
	s.must(t, "navigate", args{"url": app.URL})
	s.refuses(t, "fill", args{"target": "label=Code", "value": "{{totp.BAD}}"}, "secret BAD in Base32")
	s.must(t, "fill", args{"target": "label=Code", "value": "{{totp.KEY}}"})
	app.did(t, "true")
	s.must(t, "save_scenario", args{"name": "code", "verify": true}, "PASS")
	app.did(t, "true")
	has(t, read(t, s.file("code")), `"version": 3`, `"value": "{{totp.KEY}}"`)
}

func TestGrantedDevicesAnswer(t *testing.T) {
	t.Parallel()
	s, app := own(t, scenarios.Config{}), serve(t, map[string]string{"/": `<script>Promise.all([
		navigator.mediaDevices.getUserMedia({ video: true }).then((stream) => stream.active),
		navigator.permissions.query({ name: 'midi', sysex: true }).then(({ state }) => state),
		navigator.permissions.query({ name: 'loopback-network' }).then(({ state }) => state),
	]).then(did, (error) => did(error.name))</script>`})
	s.must(t, "new_scenario", args{"permissions": []string{"camera", "midi", "local-network-access", "local-network", "loopback-network"}})
	s.must(t, "navigate", args{"url": app.URL})
	app.did(t, "true,granted,granted")
}

func TestARefusalByCORSIsNamed(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	s, app := shared(t), serve(t, map[string]string{"/": `<button onclick="fetch('` + other.URL + `').catch(() => {})">Go</button>`})
	s.must(t, "navigate", args{"url": app.URL})
	s.must(t, "click", args{"target": "text=Go"}, "CORS: MissingAllowOriginHeader")
	s.must(t, "console", args{}, "Access-Control-Allow-Origin")
}
