package dev.ratelimit.internal.store.redis;

import static dev.ratelimit.Decision.Status.ALLOWED;
import static dev.ratelimit.Decision.Status.REFUSED;
import static dev.ratelimit.internal.store.redis.Instance.on;
import static dev.ratelimit.internal.store.redis.Instance.rule;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.RedisCluster;
import dev.ratelimit.testsupport.RedisProcess;
import dev.ratelimit.testsupport.RespConnection;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.ObjectFactory;
import org.springframework.beans.factory.config.BeanDefinitionHolder;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.support.SimpleThreadScope;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import reactor.core.publisher.Mono;

/** The limiter reaches Redis wherever the application's own connection factory does. */
@Timeout(120)
class ApplicationFactoryTest {

  private static final String RULE = rule("api", 2) + "\n" + Instance.TIME_TO_CONNECT;

  @AutoClose private final RedisProcess redis = RedisProcess.start();

  private static Instance startWith(RedisConnectionFactory factory) {
    return Instance.with(
        beans -> beans.registerBean(RedisConnectionFactory.class, () -> factory), RULE);
  }

  private static RedisStandaloneConfiguration at(RedisProcess server) {
    return new RedisStandaloneConfiguration(server.host(), server.port());
  }

  private static void assertCounts(Instance app, String key) {
    assertThat(app.ask(3, "api", key)).containsExactly(ALLOWED, ALLOWED, REFUSED);
    app.assertRedisDecidedEverything();
  }

  private RedisProcess startReplica() {
    return RedisProcess.start("--replicaof", redis.host(), String.valueOf(redis.port()));
  }

  @Test
  void theHostIsAReplicaToReadFrom() {
    try (var replica = startReplica();
        var app = new Instance(on(replica), "spring.data.redis.lettuce.read-from=replica", RULE)) {
      assertCounts(app, "a");
    }
  }

  @Test
  void aFixedListHasTheReplicaFirstAndTheTwoChangePlaces() {
    try (var replica = startReplica()) {
      var servers = new RedisStaticMasterReplicaConfiguration(replica.host(), replica.port());
      servers.addNode(redis.host(), redis.port());
      try (var app = startWith(new LettuceConnectionFactory(servers, lettuceDefaults()))) {
        assertCounts(app, "a");

        replica.command("REPLICAOF", "NO", "ONE");
        replica.command("FLUSHALL");
        redis.command("REPLICAOF", replica.host(), String.valueOf(replica.port()));
        awaitAKeyIn(replica, app);
      }
    }
  }

  private static LettuceClientConfiguration lettuceDefaults() {
    return LettuceClientConfiguration.defaultConfiguration();
  }

  private static void awaitAKeyIn(RedisProcess server, Instance app) {
    var client = new AtomicInteger();
    Poll.until(
        "a client is counted in " + server.address(),
        Duration.ofSeconds(10),
        () ->
            app.ask("api", "client" + client.incrementAndGet()) == ALLOWED
                && Server.keys(server) > 0);
  }

  @ParameterizedTest
  @ValueSource(classes = {LettuceConnectionFactory.class, JedisConnectionFactory.class})
  void aScopedProxyIsFollowedToEachNewFactory(Class<?> type) {
    var server = new AtomicReference<>(redis);
    var scope = new RefreshableScope();
    var definition = new RootBeanDefinition(type);
    definition.setScope("refresh");
    definition.setInstanceSupplier(
        () ->
            type == JedisConnectionFactory.class
                ? new JedisConnectionFactory(at(server.get()))
                : new LettuceConnectionFactory(at(server.get())));
    try (var other = RedisProcess.start();
        var app =
            Instance.with(
                beans -> {
                  beans.getBeanFactory().registerScope("refresh", scope);
                  var target = new BeanDefinitionHolder(definition, "factory");
                  beans.registerBeanDefinition(
                      "factory",
                      ScopedProxyUtils.createScopedProxy(target, beans, true).getBeanDefinition());
                },
                RULE)) {
      assertCounts(app, "a");

      server.set(other);
      scope.refresh();
      awaitAKeyIn(other, app);
      assertCounts(app, "b");
    } finally {
      scope.refresh();
    }
  }

  /** Holds one bean until it is refreshed. */
  private static final class RefreshableScope extends SimpleThreadScope {
    private Object bean;
    private Runnable destruction = () -> {};

    synchronized void refresh() {
      bean = null;
      destruction.run();
    }

    @Override
    public synchronized Object get(String name, ObjectFactory<?> factory) {
      if (bean == null) {
        bean = factory.getObject();
      }
      return bean;
    }

    @Override
    public synchronized void registerDestructionCallback(String name, Runnable callback) {
      destruction = callback;
    }
  }

  @Test
  void thePasswordIsChangedWhileRunning() {
    try (RespConnection admin = redis.connect()) {
      admin.call("CONFIG", "SET", "requirepass", "first");
      try (var app = new Instance(on(redis), "spring.data.redis.password=first", RULE)) {
        var factory = app.bean(LettuceConnectionFactory.class);
        admin.call("CONFIG", "SET", "requirepass", "second");
        factory.stop();
        factory.getStandaloneConfiguration().setPassword("second");
        factory.start();
        admin.call("CLIENT", "KILL", "TYPE", "normal");

        var client = new AtomicInteger();
        Poll.until(
            "Redis counts again",
            Duration.ofSeconds(10),
            () ->
                app.ask("api", "client" + client.incrementAndGet()) == ALLOWED
                    && !admin.call("DBSIZE").contains("0"));
      }
    }
  }

  @Test
  void theApplicationsOneCredentialsProviderServesEveryConnection() {
    var providers = new AtomicInteger();
    var tokens =
        new RedisCredentialsProviderFactory() {
          @Override
          public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration servers) {
            providers.incrementAndGet();
            Mono<RedisCredentials> token =
                Mono.just(RedisCredentials.just("default", "token"))
                    .delayElement(Duration.ofMillis(1100))
                    .cache();
            return () -> token;
          }
        };
    var client = LettuceClientConfiguration.builder().redisCredentialsProviderFactory(tokens);
    try (var cluster = RedisCluster.startOneShard();
        RespConnection admin = cluster.primaries().get(0).connect()) {
      admin.call("CONFIG", "SET", "requirepass", "token");
      var servers = new RedisClusterConfiguration(cluster.nodes());
      try (var app = startWith(new LettuceConnectionFactory(servers, client.build()))) {
        for (String key : List.of("a", "b")) {
          admin.call("CLIENT", "KILL", "TYPE", "normal");
          Poll.until(
              "the limiter has connected again",
              Duration.ofSeconds(10),
              () -> admin.call("INFO", "clients").get(0).contains("connected_clients:2"));
          assertCounts(app, key);
        }
        assertThat(providers).hasValue(1);
      }
    }
  }

  @Test
  void twoFactoriesNeedAChoice() {
    Consumer<AnnotationConfigApplicationContext> two =
        beans -> {
          for (String name : List.of("sessions", "cache")) {
            beans.registerBean(
                name, RedisConnectionFactory.class, () -> new LettuceConnectionFactory(at(redis)));
          }
          beans.registerBean("redisTemplate", String.class, () -> "the application's own");
        };

    assertThatThrownBy(() -> Instance.with(two, RULE).close())
        .rootCause()
        .isInstanceOf(InvalidConfigurationException.class)
        .hasMessageContainingAll("sessions", "cache", "@Primary", "ratelimit.redis.url");
    try (var app = Instance.with(two, RULE, "ratelimit.redis.url=redis://" + redis.address())) {
      assertCounts(app, "a");
    }
  }
}
