package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"

	"edgepilot/tools/shop"
)

const signInPage = `<!doctype html><html lang="en"><title>Sign in</title><link rel="icon" href="data:,">
<form method="post" action="/sign-in">
<label>Email <input name="email"></label><label>Password <input name="password" type="password"></label><button>Sign in</button></form>`

const playwrightSignIn = `const { test, expect } = require('@playwright/test');
test('sign in', async ({ page }) => {
  await page.goto(%q);
  await page.getByLabel('Email').fill('ada@example.com');
  await page.getByLabel('Password').fill('analytical-engine');
  await page.getByRole('button', { name: 'Sign in' }).click();
  await expect(page.getByText('Hot stone massage')).toBeVisible();
  await page.context().storageState({ path: 'state.json' });
});
`

const playwrightProjects = `module.exports = { workers: 1, reporter: 'dot', use: { launchOptions: { executablePath: %q } }, projects: [
  { name: 'setup', testMatch: 'sign-in.setup.js' },
  { name: 'flows', testMatch: 'checkout.spec.js', dependencies: ['setup'], use: { storageState: 'state.json' } }] };
`

// behindSignIn serves the shop to those who have signed in.
func behindSignIn(address string) *httptest.Server {
	const session = "6f1d0c9a52b84e37"
	inner, routes := httputil.NewSingleHostReverseProxy(must(url.Parse(address))), http.NewServeMux()
	routes.HandleFunc("POST /sign-in", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "session", Value: session, Path: "/", HttpOnly: true})
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if cookie, err := r.Cookie("session"); err != nil || cookie.Value != session {
			fmt.Fprint(w, signInPage)
			return
		}
		inner.ServeHTTP(w, r)
	})
	return httptest.NewServer(routes)
}

// once has ten checkouts share one sign-in, on both sides.
func (r *rig) once() {
	gate := behindSignIn(r.spa.URL)
	defer gate.Close()
	c := r.connect()
	c.call("navigate", args{"url": gate.URL + "/"})
	c.call("fill", args{"target": "label=Email", "value": "ada@example.com"})
	c.call("fill", args{"target": "label=Password", "value": "analytical-engine"})
	c.call("click", args{"target": "role=button"})
	c.call("save_scenario", args{"name": "sign-in", "once": true})
	c.call("new_scenario", args{"setup": "sign-in"})
	for _, call := range shop.Checkout(gate.URL)[1:] {
		c.call(call.Tool, call.Arguments)
	}
	c.call("save_scenario", args{"name": "checkout", "overwrite": true})
	c.close()

	check(os.WriteFile(filepath.Join(*rivals, "sign-in.setup.js"), fmt.Appendf(nil, playwrightSignIn, gate.URL), 0o644))
	preparePlaywright(playwrightProjects, gate.URL)
	inTurns("Ten scenarios with one sign-in, to Playwright Test's storageState", r.replay(r.copies(10)...), r.playwrightTest(10))
}
