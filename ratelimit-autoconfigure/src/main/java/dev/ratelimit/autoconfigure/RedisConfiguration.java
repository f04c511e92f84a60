package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.config.RateLimitProperties;
import dev.ratelimit.internal.config.RedisUrl;
import dev.ratelimit.internal.rule.Algorithms;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.StoreType;
import dev.ratelimit.internal.store.redis.CannotRunScriptException;
import dev.ratelimit.internal.store.redis.RedisSettings;
import dev.ratelimit.internal.store.redis.RedisStore;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.NoUniqueBeanDefinitionException;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** The Redis store, on the application's connection factory or on {@code ratelimit.redis.url}. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.data.redis.connection.RedisConnectionFactory")
final class RedisConfiguration implements DisposableBean {

  private final ConfigurableListableBeanFactory beans;
  private @Nullable RedisConnectionFactory ownFactory;

  RedisConfiguration(ConfigurableListableBeanFactory beans) {
    this.beans = beans;
  }

  @Bean
  static RedisHealthDeadline rateLimitRedisHealthDeadline() {
    return new RedisHealthDeadline();
  }

  @Bean
  StoreOpener rateLimitRedisOpener(
      Settings settings,
      Algorithms algorithms,
      ObjectProvider<RateLimitClock> clock,
      RedisHealthDeadline health) {
    return new StoreOpener(
        StoreType.REDIS,
        () -> {
          health.enforce();
          return open(settings, algorithms, clock.getIfAvailable());
        });
  }

  private @Nullable RedisStore open(
      Settings settings, Algorithms algorithms, @Nullable RateLimitClock clock) {
    RateLimitProperties.Redis redis = settings.properties().redis();
    String url = redis.url();
    if (url != null) {
      ownFactory = RedisFactories.startFor(Objects.requireNonNull(RedisUrl.parse(url)));
    }
    RedisConnectionFactory factory = ownFactory != null ? ownFactory : applicationsFactory();
    if (factory == null) {
      return null;
    }
    String prefix = settings.redisKeyPrefix();
    try {
      return new RedisStore(
          factory,
          algorithms.withLua(),
          new RedisSettings(
              prefix, redis.partitions(), redis.timeout(), redis.localRefusals(), clock));
    } catch (CannotRunScriptException e) {
      throw new InvalidConfigurationException(
          "ratelimit.store",
          "redis",
          "this Redis cannot run the limiter's script: " + e.getMessage(),
          "a Redis with Lua scripting, and a user with the permissions ~"
              + prefix
              + ":* +evalsha +eval +get +mget +set +del +getrange +setrange +strlen +pexpire");
    }
  }

  private @Nullable RedisConnectionFactory applicationsFactory() {
    List<String> names = List.of(beans.getBeanNamesForType(RedisConnectionFactory.class));
    // Leases go back at shutdown, so the client must be destroyed after the stores.
    names.forEach(name -> beans.registerDependentBean(name, "rateLimitStores"));
    try {
      return beans.getBeanProvider(RedisConnectionFactory.class).getIfAvailable();
    } catch (NoUniqueBeanDefinitionException several) {
      throw new InvalidConfigurationException(
          "ratelimit.store",
          "redis",
          "the application has several RedisConnectionFactory beans: " + String.join(", ", names),
          "@Primary on the one that the limiter is to use; or its Redis in ratelimit.redis.url");
    }
  }

  @Override
  public void destroy() throws Exception {
    if (ownFactory instanceof DisposableBean factory) {
      factory.destroy();
    }
  }
}
