//go:build unix

package database

import (
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// server is a real database, with the address of a role that may only select.
type server struct {
	app     *sql.DB
	address string
}

func (s server) do(t testing.TB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := s.app.Exec(statement); err != nil {
			t.Fatal(statement, ": ", err)
		}
	}
}

func (s server) set(t testing.TB) Set {
	t.Helper()
	return must(Parse([]string{s.address}))(t)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

var servers = map[string]func(testing.TB) server{
	"SQLite":            func(t testing.TB) server { return startSQLite(t, "delete") },
	"SQLite with a log": func(t testing.TB) server { return startSQLite(t, "wal") },
	"PostgreSQL":        startPostgres,
	"MariaDB":           startMaria,
}

func connected(t testing.TB, db *sql.DB) *sql.DB {
	t.Helper()
	t.Cleanup(func() { _ = db.Close() })
	// A server says that it is ready only by answering.
	for deadline := time.Now().Add(time.Minute); db.Ping() != nil; <-time.After(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(db.Ping())
		}
	}
	return db
}

func startSQLite(t testing.TB, journal string) server {
	path := filepath.Join(t.TempDir(), "my app.db")
	return server{connected(t, must(sql.Open("sqlite", path+"?_pragma=synchronous(0)&_pragma=journal_mode("+journal+")"))(t)), "sqlite:" + path}
}

// folder is short enough for a socket's name, and open to the user that a server runs as.
func folder(t testing.TB) string {
	dir := must(os.MkdirTemp("", "db"))(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	return dir
}

// program runs as nobody where we are root, as which neither server starts.
func program(t testing.TB, name string, args ...string) *exec.Cmd {
	t.Helper()
	path, err := exec.LookPath(name)
	for _, pattern := range []string{"/usr/sbin/", "/usr/lib/postgresql/*/bin/"} {
		if found, _ := filepath.Glob(pattern + name); err != nil && len(found) > 0 {
			path, err = found[0], nil
		}
	}
	if err != nil {
		t.Fatalf("%s is missing: make test installs it", name)
	}
	cmd := exec.Command(path, args...)
	if cmd.Dir = os.TempDir(); os.Getuid() == 0 {
		id := uint32(must(strconv.Atoi(must(user.Lookup("nobody"))(t).Uid))(t))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: id, Gid: id}}
	}
	return cmd
}

func serve(t testing.TB, prepare, run *exec.Cmd) {
	t.Helper()
	if out, err := prepare.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = run.Process.Signal(syscall.SIGQUIT), run.Wait() })
}

func startPostgres(t testing.TB) server {
	dir := folder(t)
	serve(t, program(t, "initdb", "--no-sync", "-E", "UTF8", "--locale=C", "-A", "trust", "-U", "app", dir+"/data"),
		program(t, "postgres", "-D", dir+"/data", "-F", "-k", dir, "-h", ""))
	address := "postgresql://%s@localhost/postgres?schema=Shop&connection_limit=3&socket=" + dir
	s := server{connected(t, must(openPostgres(must(url.Parse(fmt.Sprintf(address, "app")))(t)))(t)), fmt.Sprintf(address, "reader:fake-pass")}
	s.do(t, `CREATE SCHEMA "Shop"`, "CREATE TABLE forbidden (id int)", "CREATE ROLE reader LOGIN", `GRANT USAGE ON SCHEMA "Shop" TO reader`,
		"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader")
	return s
}

func startMaria(t testing.TB) server {
	dir := folder(t)
	options := []string{"--no-defaults", "--datadir=" + dir + "/data", "--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0"}
	serve(t, program(t, "mariadb-install-db", append(options, "--auth-root-authentication-method=normal")...),
		program(t, "mariadbd", append(options, "--skip-networking", "--socket="+dir+"/sock", "--sql-mode=ANSI_QUOTES", "--character-set-server=utf8mb4")...))
	address := "mysql://%s@localhost/test?socket=" + dir + "/sock"
	s := server{connected(t, must(openMySQL(must(url.Parse(fmt.Sprintf(address, "root")))(t)))(t)), fmt.Sprintf(address, "reader:fake-pass")}
	s.do(t, "DELETE FROM mysql.db", "FLUSH PRIVILEGES", "CREATE USER reader@localhost IDENTIFIED BY 'fake-pass'", "GRANT SELECT ON test.* TO reader@localhost")
	return s
}
