package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the driver "sqlite"
)

// dialect is all that sets one kind of database apart.
type dialect struct {
	name string
	open func(*url.URL) (*sql.DB, error)
	// consistently runs a reading, again if need be.
	consistently func(context.Context, *url.URL, func() error) error
	// columns lists each column's table, name and type, whether it is part of the key, and the table that it refers to.
	columns string
	quote   string
	// parameter is the format of the nth placeholder.
	parameter func(n int) string
	// age orders the rows of a table with no ascending key, the newest first.
	age string
}

var dialects = map[string]*dialect{
	"sqlite": sqlite, "sqlite3": sqlite, "file": sqlite, "postgres": postgres, "postgresql": postgres, "mysql": maria, "mariadb": maria,
	"mysql2": maria,
}

func once(_ context.Context, _ *url.URL, read func() error) error { return read() }

func unnumbered(int) string { return "?" }

func socketOf(a *url.URL) string { return cmp.Or(a.Query().Get("socket"), a.Query().Get("host")) }

var sqlite = &dialect{
	name: "SQLite", open: openSQLite, consistently: untilUnchanged, quote: `"`, parameter: unnumbered, age: "rowid DESC",
	columns: `SELECT t.name, c.name, c.type, c.pk > 0,
		coalesce((SELECT "table" FROM pragma_foreign_key_list(t.name) WHERE "from" = c.name), '')
		FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY t.name, c.cid`,
}

// fileOf reads a path as Prisma, Rails and SQLAlchemy write it. The last has three slashes before a relative one.
func fileOf(a *url.URL) string {
	path := strings.TrimPrefix(a.Path, "//")
	if _, err := os.Stat(path); err != nil && strings.HasPrefix(a.Path, "///") {
		return path[1:]
	}
	return path
}

// openSQLite takes no lock, which would keep the app from writing. Only with a write-ahead log does a reader need none of that.
func openSQLite(a *url.URL) (*sql.DB, error) {
	path, err := filepath.Abs(fileOf(a))
	if err != nil {
		return nil, err
	}
	file := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "mode=ro&immutable=1"}
	if _, err := os.Stat(path + "-wal"); err == nil {
		file.RawQuery = "mode=ro&_pragma=busy_timeout(5000)"
	}
	return sql.Open("sqlite", file.String())
}

// untilUnchanged stands in for the lock: a reading counts only if the file was not written meanwhile.
func untilUnchanged(ctx context.Context, a *url.URL, read func() error) error {
	stamp := func() (string, error) {
		file, err := os.Open(fileOf(a))
		if err != nil {
			return "", errors.New("there is no such file, or it may not be read")
		}
		defer file.Close()
		header := make([]byte, 100) // it counts the commits
		_, _ = io.ReadFull(file, header)
		info, err := file.Stat()
		if _, noLog := os.Stat(fileOf(a) + "-wal"); noLog == nil || err != nil {
			return "", err
		}
		return fmt.Sprintf("%x %v %d", header, info.ModTime(), info.Size()), nil
	}
	for {
		before, err := stamp()
		if err != nil {
			return err
		}
		err = read()
		if after, _ := stamp(); after == before || ctx.Err() != nil {
			return cmp.Or(err, ctx.Err())
		}
	}
}

var postgres = &dialect{
	name: "PostgreSQL", open: openPostgres, consistently: once, quote: `"`, age: "age(xmin)",
	parameter: func(n int) string { return fmt.Sprint("$", n) },
	columns: `SELECT t.relname, c.attname, format_type(c.atttypid, NULL),
		EXISTS (SELECT FROM pg_constraint WHERE conrelid = t.oid AND contype = 'p' AND c.attnum = ANY (conkey)),
		coalesce((SELECT min(r.relname) FROM pg_constraint JOIN pg_class r ON r.oid = confrelid
			WHERE conrelid = t.oid AND contype = 'f' AND c.attnum = ANY (conkey)), '')
		FROM pg_class t JOIN pg_attribute c ON c.attrelid = t.oid AND c.attnum > 0 AND NOT c.attisdropped
		WHERE t.relkind IN ('r', 'p') AND NOT t.relispartition AND pg_table_is_visible(t.oid) AND has_table_privilege(t.oid, 'SELECT')
		AND t.relnamespace <> 'pg_catalog'::regnamespace ORDER BY t.relname, c.attnum`,
}

func openPostgres(a *url.URL) (*sql.DB, error) {
	plain, query := *a, url.Values{"connect_timeout": {"5"}, "host": {socketOf(a)}}
	for key, values := range a.Query() {
		if strings.HasPrefix(key, "ssl") || key == "port" || key == "user" || key == "password" { // the rest is for the app's own library
			query[key] = values
		}
	}
	if socketOf(a) == "" {
		query.Del("host")
	}
	plain.Scheme, plain.RawQuery = "postgres", query.Encode()
	config, err := pgx.ParseConfig(plain.String())
	if err != nil {
		return nil, errors.New("its address has a part that the driver does not take")
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // a pooler keeps no prepared statement
	if schema := cmp.Or(a.Query().Get("schema"), a.Query().Get("search_path")); schema != "" {
		config.RuntimeParams["search_path"] = pgx.Identifier{schema}.Sanitize()
	}
	return stdlib.OpenDB(*config), nil
}

var maria = &dialect{
	name: "MySQL", open: openMySQL, consistently: once, quote: "`", parameter: unnumbered,
	columns: `SELECT c.table_name, c.column_name, c.data_type, c.column_key = 'PRI', coalesce(max(k.referenced_table_name), '')
		FROM information_schema.columns c
		JOIN information_schema.tables t ON t.table_schema = database() AND t.table_name = c.table_name AND t.table_type = 'BASE TABLE'
		LEFT JOIN information_schema.key_column_usage k
			ON k.table_schema = database() AND k.table_name = c.table_name AND k.column_name = c.column_name
		WHERE c.table_schema = database() AND c.privileges LIKE '%select%'
		GROUP BY c.table_name, c.column_name, c.data_type, c.column_key, c.ordinal_position ORDER BY c.table_name, c.ordinal_position`,
}

func openMySQL(a *url.URL) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.User, config.DBName, config.Timeout = a.User.Username(), strings.TrimPrefix(a.Path, "/"), 5*time.Second
	config.Passwd, _ = a.User.Password()
	config.Net, config.Addr, config.TLSConfig, config.Logger = "tcp", a.Host, "preferred", log.New(io.Discard, "", 0)
	if socket := socketOf(a); socket != "" {
		config.Net, config.Addr, config.TLSConfig = "unix", socket, ""
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}
