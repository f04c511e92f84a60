package dev.ratelimit.testsupport;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The databases that the tests run on, and how each is set up, started and reached. */
public enum SqlDatabase {
  POSTGRESQL {
    @Override
    String url(String host, int port, String user) {
      return "jdbc:postgresql://%s:%d/postgres?user=%s".formatted(host, port, user);
    }

    @Override
    String administrator() {
      return "postgres";
    }

    @Override
    List<String> install(Path data) {
      return List.of(
          program("initdb"),
          "-D",
          data.toString(),
          "-U",
          "postgres",
          "-A",
          "trust",
          "-E",
          "UTF8",
          "--locale=C",
          "--no-sync");
    }

    @Override
    List<String> serve(Path data, int port) {
      return List.of(
          program("postgres"),
          "-D",
          data.toString(),
          "-h",
          Ports.LOOPBACK,
          "-p",
          String.valueOf(port),
          "-k",
          "",
          "-c",
          "dynamic_shared_memory_type=mmap");
    }

    /** Debian keeps the server's programs off the path. */
    private static String program(String name) {
      File[] versions =
          Objects.requireNonNullElse(new File("/usr/lib/postgresql").listFiles(), new File[0]);
      return Arrays.stream(versions)
          .map(version -> version.toPath().resolve("bin").resolve(name))
          .filter(Files::isExecutable)
          .map(Path::toString)
          .max(String::compareTo)
          .orElse(name);
    }
  },

  /** With {@code -Dmysql.server=/path/to/mysqld}, MySQL and its own driver take its place. */
  MARIADB {
    @Override
    String url(String host, int port, String user) {
      String driver = mysqlServer() == null ? "mariadb" : "mysql";
      return "jdbc:%s://%s:%d/limits?createDatabaseIfNotExist=%s&user=%s"
          .formatted(driver, host, port, user.equals("root"), user);
    }

    @Override
    String administrator() {
      return "root";
    }

    @Override
    List<String> install(Path data) {
      String mysql = mysqlServer();
      return mysql == null
          ? command(
              "mariadb-install-db",
              data,
              "--auth-root-authentication-method=normal",
              "--skip-test-db")
          : command(mysql, data, "--initialize-insecure");
    }

    @Override
    List<String> serve(Path data, int port) {
      return command(
          Objects.requireNonNullElse(mysqlServer(), "mariadbd"),
          data,
          "--bind-address=" + Ports.LOOPBACK,
          "--port=" + port,
          "--socket=socket",
          "--loose-mysqlx=OFF");
    }

    private static List<String> command(String program, Path data, String... options) {
      return Stream.concat(
              Stream.of(program, "--no-defaults", "--datadir=" + data), Stream.of(options))
          .toList();
    }
  };

  abstract String url(String host, int port, String user);

  abstract String administrator();

  /** The command that makes an empty database. */
  abstract List<String> install(Path data);

  /** The command that runs the server, with its default durability. */
  abstract List<String> serve(Path data, int port);

  static @Nullable String mysqlServer() {
    return System.getProperty("mysql.server");
  }
}
