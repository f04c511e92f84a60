package dev.ratelimit.bench;

import com.giffing.bucket4j.spring.boot.starter.config.cache.CacheUpdateEvent;
import com.giffing.bucket4j.spring.boot.starter.config.cache.jcache.JCacheCacheResolver;
import com.giffing.bucket4j.spring.boot.starter.config.filter.Bucket4JBaseConfiguration;
import com.giffing.bucket4j.spring.boot.starter.context.properties.BandWidth;
import com.giffing.bucket4j.spring.boot.starter.context.properties.Bucket4JConfiguration;
import com.giffing.bucket4j.spring.boot.starter.context.properties.RateLimit;
import com.giffing.bucket4j.spring.boot.starter.filter.servlet.impl.DefaultServletRateLimitFilter;
import com.giffing.bucket4j.spring.boot.starter.service.ExpressionService;
import com.giffing.bucket4j.spring.boot.starter.service.RateLimitService;
import com.github.benmanes.caffeine.jcache.configuration.CaffeineConfiguration;
import com.github.benmanes.caffeine.jcache.spi.CaffeineCachingProvider;
import io.github.resilience4j.ratelimiter.annotation.RateLimiter;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.cache.CacheManager;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.expression.spel.SpelCompilerMode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.standard.SpelExpressionParser;

/** The alternatives that come as an aspect or a filter. */
final class SpringPeers {
  private static final String CACHE = "buckets";

  /** The twin of our services. Resilience4j has no keys, but makes a limiter for each name. */
  static class Service {
    @RateLimiter(name = App.RULE)
    boolean byName() {
      return true;
    }

    @RateLimiter(name = "#tenant")
    boolean byExpression(String tenant) {
      return !tenant.isEmpty();
    }
  }

  private SpringPeers() {}

  static void addSettings(Workload workload, Map<String, Object> settings) {
    String resilience4j = "resilience4j.ratelimiter.configs.default.";
    settings.put(resilience4j + "limit-for-period", workload.burst());
    settings.put(resilience4j + "limit-refresh-period", "1m");
    settings.put(resilience4j + "timeout-duration", 0);
    // Its gauges for each of many names would only slow it.
    settings.put("resilience4j.ratelimiter.metrics.enabled", false);

    // These are written for Boot 3, so its filter is put together below as they would do it.
    settings.put(
        "spring.autoconfigure.exclude",
        ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
            .filter(name -> name.startsWith("com.giffing."))
            .collect(Collectors.joining(",")));
  }

  static Contestant resilience4jAspect(Workload workload) {
    ConfigurableApplicationContext context = App.start(workload, false, Service.class);
    Service service = context.getBean(Service.class);
    return Peers.closing(
        workload.get("via", "").equals("expression")
            ? service::byExpression
            : key -> service.byName(),
        context::close);
  }

  static Contestant bucket4jFilter(Workload workload) {
    var bandwidth = new BandWidth();
    bandwidth.setCapacity(workload.burst());
    bandwidth.setTime(366);
    bandwidth.setUnit(ChronoUnit.DAYS);
    var limit = new RateLimit();
    limit.setCacheKey("getRemoteAddr()");
    limit.setBandwidths(List.of(bandwidth));
    var settings = new Bucket4JConfiguration();
    settings.setUrl("/api/.*");
    settings.setRateLimits(List.of(limit));
    settings.getMetrics().setEnabled(false);

    CacheManager caches = new CaffeineCachingProvider().getCacheManager();
    caches.createCache(CACHE, new CaffeineConfiguration<>().setStoreByValue(false));
    var parser =
        new SpelExpressionParser(new SpelParserConfiguration(SpelCompilerMode.IMMEDIATE, null));
    var limits =
        new RateLimitService(new ExpressionService(parser, new DefaultListableBeanFactory()));
    var builder =
        new Bucket4JBaseConfiguration<HttpServletRequest, HttpServletResponse>(
            limits, null, List.of(), Map.of()) {
          @Override
          public void onCacheUpdateEvent(CacheUpdateEvent<String, Bucket4JConfiguration> event) {}
        };
    Filter filter =
        new DefaultServletRateLimitFilter(
            builder.buildFilterConfig(settings, new JCacheCacheResolver(caches).resolve(CACHE)));
    return new Contestant() {
      @Override
      public boolean admits(String key) throws Exception {
        return forOneThread().admits(key);
      }

      @Override
      public Contestant forOneThread() {
        return new ReusedExchange(workload)
            .through(filter, (in, out, next) -> next.doFilter(in, out));
      }
    };
  }
}
