package page

import (
	"context"
	"slices"

	proto "github.com/chromedp/cdproto/cdp"
)

// User is one of Chrome's browser contexts: cookies, storage and tabs that no other user of the session has.
type User struct {
	Name string
	ID   proto.BrowserContextID

	tab      *Tab              // the one that was current when another user took over
	seeds    map[string]string // the scripts that fill an origin's storage in its first document, by name
	mayPaste map[string]bool   // by origin
}

// AddUser makes a user the current one, who has no tab yet. It returns the one of that name whom they replace, if any.
func (c *Context) AddUser(ctx context.Context, name string, id proto.BrowserContextID) (replaced *User, err error) {
	unlock := c.lock()
	if at := slices.IndexFunc(c.users, func(u *User) bool { return u.Name == name }); at >= 0 {
		replaced, c.users = c.users[at], slices.Delete(c.users, at, at+1)
	}
	c.user = &User{Name: name, ID: id, seeds: map[string]string{}, mayPaste: map[string]bool{}}
	c.users = append(c.users, c.user)
	permissions := c.setting.Permissions
	unlock()
	return replaced, c.grantAll(ctx, permissions)
}

// User is the current one.
func (c *Context) User() *User {
	defer c.lock()()
	return c.user
}

// Users lists them, oldest first.
func (c *Context) Users() []*User {
	defer c.lock()()
	return slices.Clone(c.users)
}

// TabOf is the tab in which a user goes on, or nil for an unknown one.
func (c *Context) TabOf(name string) *Tab {
	defer c.lock()()
	var found *Tab
	for _, tab := range c.tabs {
		if user := tab.target.user; user.Name == name && slices.Contains(c.users, user) && (found == nil || tab == user.tab) {
			found = tab
		}
	}
	return found
}

// User is the one whose target it is.
func (t *Target) User() *User { return t.user }

// User names the one whose tab it is.
func (t *Tab) User() string { return t.target.user.Name }

// Aside does some work in a new tab of the current user's, of which no event tells.
func (c *Context) Aside(ctx context.Context, work func() error) error {
	unlock := c.lock()
	before := c.current
	c.opensAside = true
	unlock()
	tab, err := c.NewTab(ctx)
	unlock = c.lock()
	c.opensAside = false
	unlock()
	if err != nil {
		return err
	}
	err = work()
	c.Follow(before)
	_ = c.CloseTab(context.WithoutCancel(ctx), tab) // the work is done
	return err
}
