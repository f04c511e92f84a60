package dev.ratelimit.autoconfigure;

import static dev.ratelimit.autoconfigure.Setup.admitted;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ratelimit.KeyResolver;
import dev.ratelimit.Limit;
import dev.ratelimit.LimitResolver;
import dev.ratelimit.RateLimitExceededException;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.Quota;
import dev.ratelimit.algorithm.Usage;
import dev.ratelimit.internal.store.memory.MemoryStore;
import dev.ratelimit.testsupport.Poll;
import dev.ratelimit.testsupport.Ports;
import dev.ratelimit.testsupport.SharedRedis;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.mock.web.MockFilterChain;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;

/** The limiter among an application's own beans, and without the optional libraries. */
@ExtendWith(OutputCaptureExtension.class)
class WiringTest {

  private static final String[] RULE = {
    "ratelimit.rules.api.limit=2", "ratelimit.rules.api.window=1h"
  };

  private final ApplicationContextRunner plain = Setup.PLAIN.withPropertyValues(RULE);
  private final WebApplicationContextRunner servlet =
      Setup.SERVLET.withPropertyValues(RULE).withPropertyValues("ratelimit.rules.api.paths=/**");

  private ApplicationContextRunner onRedis() {
    return plain
        .withConfiguration(AutoConfigurations.of(DataRedisAutoConfiguration.class))
        .withPropertyValues(
            "ratelimit.store=redis",
            "ratelimit.redis.timeout=30s",
            "spring.application.name=" + UUID.randomUUID(),
            "spring.data.redis.host=" + SharedRedis.host(),
            "spring.data.redis.port=" + SharedRedis.port());
  }

  private static List<Integer> statuses(ApplicationContext context, int requests) throws Exception {
    List<Integer> statuses = new ArrayList<>();
    for (int i = 0; i < requests; i++) {
      var response = new MockHttpServletResponse();
      Filter[] filters =
          context.getBeanProvider(Filter.class).orderedStream().toArray(Filter[]::new);
      new MockFilterChain(new Handler(), filters)
          .doFilter(new MockHttpServletRequest("GET", "/a"), response);
      statuses.add(response.getStatus());
    }
    return statuses;
  }

  @SuppressWarnings("serial")
  static class Handler extends HttpServlet {
    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) {}
  }

  static class Job {
    @RateLimited(limit = 1, window = "1h", key = "global")
    void run() {}
  }

  /** Allows twice the limit in a fixed window. */
  record Doubled(String lua) implements Algorithm {

    static final String LUA =
        """
        return {
          available = function(s, q, now) return max(0, q.limit - math.ceil((s[1] or 0) / 2)) end,
          millis_until = function(s, q, now, n) return (s[1] or 0) + n <= 2 * q.limit and n < q.limit and 0 or q.window end,
          take = function(s, q, now, n) s[1] = (s[1] or 0) + n return 0 end,
          give_back = function(s, q, now, n) s[1] = max(0, (s[1] or 0) - n) end,
        }
        """;

    @Override
    public Usage newUsage() {
      return new Usage() {
        private long used;

        @Override
        public long available(Quota quota, long now) {
          return Math.max(0, quota.limit() - (used + 1) / 2);
        }

        @Override
        public long millisUntil(Quota quota, long now, long permits) {
          return used + permits <= 2 * quota.limit() && permits < quota.limit()
              ? 0
              : quota.windowMillis();
        }

        @Override
        public long take(Quota quota, long now, long permits) {
          used += permits;
          return 0;
        }

        @Override
        public void giveBack(Quota quota, long now, long permits, long receipt) {
          used = Math.max(0, used - permits);
        }
      };
    }
  }

  record TenantResolver(RateLimiter limiter) implements KeyResolver {
    @Override
    public String resolve(HttpServletRequest request) {
      return "acme";
    }
  }

  record Plans(RateLimiter limiter) implements LimitResolver {
    @Override
    public Limit resolve(String rule, String key) {
      return key.equals("acme") ? Limit.of(3) : null;
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "io.micrometer.core",
        "org.springframework.data.redis",
        "org.springframework.security",
        "org.springframework.boot.actuate",
        "org.springframework.web.servlet"
      })
  void limitsWithoutAnOptionalLibrary(String hidden) {
    servlet
        .withClassLoader(new FilteredClassLoader(hidden))
        .run(context -> assertThat(statuses(context, 3)).containsExactly(200, 200, 429));
  }

  @Test
  void lazyInitialisationStillChecksAndLimits() {
    var lazy =
        servlet
            .withInitializer(
                context ->
                    context.addBeanFactoryPostProcessor(
                        new LazyInitializationBeanFactoryPostProcessor()))
            .withBean(Job.class);
    lazy.run(
        context -> {
          assertThat(statuses(context, 3)).containsExactly(200, 200, 429);
          context.getBean(Job.class).run();
          assertThatThrownBy(context.getBean(Job.class)::run)
              .isInstanceOf(RateLimitExceededException.class);
        });
    for (String mistake : List.of("rules.api.limit=x", "rules.api.paths=/{", "exempt=x")) {
      lazy.withPropertyValues("ratelimit." + mistake)
          .run(
              context ->
                  assertThat(Setup.analysisOf(context.getStartupFailure()))
                      .contains(mistake.substring(0, mistake.indexOf('='))));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ratelimit.enabled=false",
        "ratelimit.enabled=OFF",
        "rate-limit.enabled=${UNSET:no}"
      })
  void disabledItAdmitsEverythingAndSaysSo(String setting, CapturedOutput log) {
    servlet
        .withPropertyValues(setting, "ratelimit.store=redis")
        .withBean(Job.class)
        .run(
            context -> {
              assertThat(context).doesNotHaveBean(Filter.class);
              assertThat(admitted(context, "api", 5)).isEqualTo(5);
              context.getBean(Job.class).run();
              context.getBean(Job.class).run();
              assertThat(log).contains("Nothing is limited, because ratelimit.enabled is false");
            });
  }

  @Test
  void theMemoryStoreNeverConnectsToRedis() throws IOException {
    try (var redis = new ServerSocket(0, 1, InetAddress.getAllByName(Ports.LOOPBACK)[0])) {
      plain
          .withConfiguration(AutoConfigurations.of(DataRedisAutoConfiguration.class))
          .withPropertyValues(
              "spring.data.redis.host=" + Ports.LOOPBACK,
              "spring.data.redis.port=" + redis.getLocalPort())
          .run(
              context -> {
                assertThat(context).hasSingleBean(RedisConnectionFactory.class);
                assertThat(admitted(context, "api", 5)).isEqualTo(2);
              });
      redis.setSoTimeout(1);
      assertThatThrownBy(redis::accept).isInstanceOf(SocketTimeoutException.class);
    }
  }

  @Test
  void aRedeployWithAnotherLimitKeepsWhatWasUsed() {
    var app = onRedis();
    app.withPropertyValues("ratelimit.rules.api.limit=10")
        .run(context -> assertThat(admitted(context, "api", 4)).isEqualTo(4));
    app.withPropertyValues("ratelimit.rules.api.limit=5")
        .run(context -> assertThat(admitted(context, "api", 30)).isEqualTo(1));
    app.withPropertyValues("ratelimit.rules.api.limit=20")
        .run(context -> assertThat(admitted(context, "api", 30)).isEqualTo(15));
    app.withPropertyValues("spring.application.name=other " + UUID.randomUUID())
        .run(context -> assertThat(admitted(context, "api", 30)).isEqualTo(2));
  }

  @Test
  void anOwnStoreReplacesRedisButNotARulesMemory() {
    plain
        .withPropertyValues(
            "ratelimit.store=redis",
            "ratelimit.rules.near.limit=1",
            "ratelimit.rules.near.window=1h",
            "ratelimit.rules.near.store=memory")
        .withBean(MemoryStore.class, () -> new MemoryStore(System::currentTimeMillis, 100))
        .run(
            context -> {
              assertThat(admitted(context, "near", 5)).isEqualTo(1);
              assertThat(context.getBean(MemoryStore.class).size()).isZero();
              assertThat(admitted(context, "api", 5)).isEqualTo(2);
              assertThat(context.getBean(MemoryStore.class).size()).isEqualTo(1);
            });
  }

  @Test
  void anOwnAlgorithmRunsOnBothStores() {
    for (ApplicationContextRunner app : List.of(plain, onRedis())) {
      app.withBean("doubledLimit", Algorithm.class, () -> new Doubled(Doubled.LUA))
          .withPropertyValues("ratelimit.rules.api.algorithm=doubled-limit")
          .run(context -> assertThat(admitted(context, "api", 9)).isEqualTo(4));
    }
  }

  @Test
  void anAlgorithmWithoutLuaRunsOnlyInMemory() {
    var app =
        onRedis()
            .withBean("javaOnly", Algorithm.class, () -> new Doubled(null))
            .withPropertyValues("ratelimit.rules.api.algorithm=javaOnly");
    app.run(
        context ->
            assertThat(Setup.analysisOf(context.getStartupFailure()))
                .contains("'javaOnly'", "rule 'api'", "no Lua"));
    app.withPropertyValues("ratelimit.rules.api.store=memory")
        .run(context -> assertThat(admitted(context, "api", 9)).isEqualTo(4));
  }

  @Test
  void aBlockNeedsLuaOfTheAlgorithmThatKeepsIt() {
    onRedis()
        .withBean("slidingWindow", Algorithm.class, () -> new Doubled(null))
        .withPropertyValues("ratelimit.algorithm=fixed-window", "ratelimit.rules.api.block-for=1m")
        .run(
            context ->
                assertThat(Setup.analysisOf(context.getStartupFailure()))
                    .contains("'slidingWindow'", "no Lua"));
  }

  @Test
  void aConditionThatIsNoBooleanLimitsAndIsReported(CapturedOutput log) {
    servlet
        .withPropertyValues("ratelimit.rules.api.when=#request.method")
        .run(context -> assertThat(statuses(context, 3)).containsExactly(200, 200, 429));
    assertThat(log).containsOnlyOnce("ratelimit.rules.api.when gave neither true nor false");
  }

  @Test
  void resolversMayInjectTheLimiter(CapturedOutput log) {
    servlet
        .withBean("tenant", TenantResolver.class)
        .withBean(Plans.class)
        .withBean(Job.class)
        .withPropertyValues("ratelimit.rules.api.key=bean:tenant")
        .run(context -> assertThat(statuses(context, 4)).containsExactly(200, 200, 200, 429));
    assertThat(log).doesNotContain("not eligible for getting processed");
  }

  @Test
  void twoLimitResolversStopStartUp() {
    plain
        .withBean("one", Plans.class)
        .withBean("another", Plans.class)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .isInstanceOf(NoUniqueBeanDefinitionException.class));
  }

  @Test
  void theObviousBeanNamesAreLeftToTheApplication() {
    servlet
        .withBean("rateLimiter", Object.class)
        .withBean("rateLimitFilter", Object.class)
        .run(context -> assertThat(statuses(context, 3)).containsExactly(200, 200, 429));
  }

  @Test
  void noThreadOutlivesTheApplication() {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    Supplier<List<String>> started =
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !before.contains(thread))
                .map(Thread::getName)
                .filter(name -> name.matches("(ratelimit|lettuce|ForkJoinPool)-.*"))
                .toList();
    onRedis()
        .withPropertyValues(
            "ratelimit.rules.big.limit=100",
            "ratelimit.rules.big.window=1h",
            "ratelimit.rules.big.lease=10")
        .run(
            context -> {
              assertThat(admitted(context, "api", 5)).isEqualTo(2);
              assertThat(admitted(context, "big", 5)).isEqualTo(5);
              context.getBean(RateLimiter.class).tryAcquireAsync("api", "other").join();
              assertThat(started.get()).anyMatch(name -> name.startsWith("ratelimit-"));
            });
    Poll.until("the limiter's threads have ended", () -> started.get().isEmpty());
  }
}
