package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.on;
import static dev.ratelimit.internal.store.redis.Instance.onSharedRedis;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static dev.ratelimit.internal.store.redis.Instance.using;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.ratelimit.test.SettableClock;
import dev.ratelimit.testsupport.Ports;
import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.RespConnection;
import dev.ratelimit.testsupport.SharedRedis;
import java.io.File;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The limiter connects as Boot's own {@code spring.data.redis} properties say. */
@Timeout(120)
class ConnectionSettingsTest {

  /** The rule that docs/redis.md gives. */
  private static final String ACL =
      "~rl:* +ping +select +evalsha +eval +time +get +mget +set +del +getrange +setrange +strlen +pexpire +scan";

  private static final String CONCURRENCY_ACL = " +@sortedset";

  private static final String CLUSTER_ACL = " +cluster|nodes +cluster|slots +asking";

  private static void assertCounts(String... properties) {
    try (var app = new Instance(String.join("\n", properties), rule("api", 2))) {
      app.awaitStore();
      app.limiter().resetAll();
      assertThat(app.ask(3, "api", "a")).containsExactly(ALLOWED, ALLOWED, REFUSED);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void passwordAndDatabase(String client) {
    try (var redis = RedisProcess.start("--requirepass", "secret");
        RespConnection admin = redis.connect()) {
      assertCounts(
          on(redis),
          using(client),
          "spring.data.redis.password=secret",
          "spring.data.redis.database=5");
      assertCounts(
          using(client), "spring.data.redis.url=redis://default:secret@" + redis.address() + "/7");

      admin.call("AUTH", "secret");
      assertThat(admin.call("INFO", "keyspace").get(0))
          .contains("db5:keys=1,", "db7:keys=1,")
          .doesNotContain("db0");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void anAclUserNeedsOnlyTheListedCommands(String client) {
    try (var redis = RedisProcess.start();
        RespConnection admin = redis.connect()) {
      admin.call(("ACL SETUSER limiter on >secret " + ACL).split(" "));
      admin.call("ACL", "SETUSER", "default", "off");
      var clock = new SettableClock();
      try (var app =
          new Instance(
              clock,
              on(redis),
              using(client),
              "spring.data.redis.username=limiter",
              "spring.data.redis.password=secret",
              "spring.data.redis.database=1",
              rule("api", 2),
              rule("long", 100, "algorithm=sliding-window-log"))) {
        // Beside a log the keys are read singly, and a long log in parts.
        assertThat(app.admits("api", "a", "long", "a")).isTrue();
        for (int entry = 1; entry < 100; entry++) {
          clock.advance(Duration.ofMillis(1));
          assertThat(app.ask("long", "a")).isEqualTo(ALLOWED);
        }
        assertThat(app.ask("long", "a")).isEqualTo(REFUSED);
        assertThat(app.ask(2, "api", "a")).containsExactly(ALLOWED, REFUSED);
        app.limiter().resetAll();
        assertThat(app.ask("api", "a")).isEqualTo(ALLOWED);
      }
    }
  }

  @Test
  void permitsInFlightNeedOnlyTheListedCommands() {
    try (var redis = RedisProcess.start()) {
      redis.command(("ACL SETUSER limiter on >secret " + ACL + CONCURRENCY_ACL).split(" "));
      try (var app =
          new Instance(
              on(redis),
              "spring.data.redis.username=limiter",
              "spring.data.redis.password=secret",
              rule("streams", 3, "algorithm=concurrency"))) {
        app.awaitStore();
        var store = app.storeOf("streams");
        var light = app.chargeOf("streams", "a", 1);
        var heavy = light.withCost(2);
        store.acquire(List.of(light)).join();
        long receipt = store.acquire(List.of(heavy)).join().get(0).receipt();
        assertThat(store.acquire(List.of(light)).join().get(0).status()).isEqualTo(REFUSED);
        store.renew(heavy, receipt).join();
        store.refund(heavy, receipt).join();
        assertThat(store.acquire(List.of(heavy)).join().get(0).status()).isEqualTo(ALLOWED);
      }
    }
  }

  @Test
  void anAclUserOnACluster() {
    try (var cluster = RedisCluster.start()) {
      for (RedisProcess node : cluster.processes()) {
        node.command(("ACL SETUSER limiter on >secret " + ACL + CLUSTER_ACL).split(" "));
        node.command("ACL", "SETUSER", "default", "off");
      }
      for (String client : List.of("lettuce", "jedis")) {
        try (var app =
            new Instance(
                using(client),
                "spring.data.redis.cluster.nodes=" + cluster.nodes().get(0),
                "spring.data.redis.username=limiter",
                "spring.data.redis.password=secret",
                rule("api", 2))) {
          assertThat(app.ask(3, "api", client)).containsExactly(ALLOWED, ALLOWED, REFUSED);
        }
      }
    }
  }

  @Test
  void tlsWithAClientCertificate(@TempDir Path directory) throws Exception {
    String certificate = directory.resolve("certificate.pem").toString();
    String key = directory.resolve("key.pem").toString();
    Process openssl =
        new ProcessBuilder(
                "openssl",
                "req",
                "-x509",
                "-newkey",
                "rsa:2048",
                "-nodes",
                "-days",
                "1",
                "-subj",
                "/CN=test",
                "-addext",
                "subjectAltName=IP:" + Ports.LOOPBACK,
                "-keyout",
                key,
                "-out",
                certificate)
            .start();
    assertThat(openssl.waitFor()).isZero();
    String port = String.valueOf(Ports.free());
    try (var redis =
        RedisProcess.start(
            "--tls-port",
            port,
            "--tls-cert-file",
            certificate,
            "--tls-key-file",
            key,
            "--tls-ca-cert-file",
            certificate)) {
      for (String client : List.of("lettuce", "jedis")) {
        assertCounts(
            on(redis),
            using(client),
            "spring.data.redis.port=" + port,
            "spring.data.redis.ssl.bundle=redis",
            "spring.ssl.bundle.pem.redis.truststore.certificate=file:" + certificate,
            "spring.ssl.bundle.pem.redis.keystore.certificate=file:" + certificate,
            "spring.ssl.bundle.pem.redis.keystore.private-key=file:" + key);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"lettuce-core, io.lettuce.core.RedisClient", "jedis-, redis.clients.jedis.Jedis"})
  void eitherClientIsEnough(String absentJar, String absentClass) throws Exception {
    List<URL> classPath = new ArrayList<>();
    for (File entry :
        Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
            .map(File::new)
            .toList()) {
      if (!entry.getName().startsWith(absentJar)) {
        classPath.add(entry.toURI().toURL());
      }
    }
    String redis = onSharedRedis();
    String url = "ratelimit.redis.url=redis://" + SharedRedis.host() + ":" + SharedRedis.port();
    ClassLoader original = Thread.currentThread().getContextClassLoader();
    try (var loader =
        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      assertThatExceptionOfType(ClassNotFoundException.class)
          .isThrownBy(() -> loader.loadClass(absentClass));
      Thread.currentThread().setContextClassLoader(loader);
      Method isolated =
          loader.loadClass(getClass().getName()).getDeclaredMethod("assertCounts", String[].class);
      isolated.setAccessible(true);
      isolated.invoke(null, (Object) new String[] {redis});
      isolated.invoke(null, (Object) new String[] {redis, url});
    } finally {
      Thread.currentThread().setContextClassLoader(original);
    }
  }
}
