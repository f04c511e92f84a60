package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.limiter.Limiter;
import dev.ratelimit.limiter.Notices;
import dev.ratelimit.metrics.Meters;
import dev.ratelimit.rule.Algorithms;
import dev.ratelimit.rule.KeySources;
import dev.ratelimit.rule.Rule;
import dev.ratelimit.rule.RuleFactory;
import dev.ratelimit.rule.Rules;
import dev.ratelimit.store.RateLimitStore;
import dev.ratelimit.store.StoreHealth;
import dev.ratelimit.store.WatchedStore;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.util.ClassUtils;

/** The limiter with its rules and stores. */
@Configuration(proxyBeanMethods = false)
final class LimiterConfiguration {

  static final String SECURITY_FILTER = "springSecurityFilterChain";

  private static RateLimitClock clockOf(ObjectProvider<RateLimitClock> clock) {
    return clock.getIfAvailable(() -> System::currentTimeMillis);
  }

  @Bean
  Settings rateLimitSettings(ConfigurableEnvironment environment) {
    return new Settings(SettingsReader.read(environment), environment);
  }

  @Bean
  Algorithms rateLimitAlgorithms(ListableBeanFactory beans) {
    return new Algorithms(beans.getBeansOfType(Algorithm.class));
  }

  @Bean
  Notices rateLimitNotices(ApplicationEventPublisher events, ObjectProvider<RateLimitClock> clock) {
    return new Notices(events::publishEvent, clockOf(clock));
  }

  @Bean
  StoreHealth rateLimitStoreHealth(Notices notices) {
    return new StoreHealth(notices::publish);
  }

  @Bean
  Stores rateLimitStores(
      Settings settings,
      StoreHealth health,
      ObjectProvider<Meters> meterBean,
      ObjectProvider<RateLimitClock> clock,
      ObjectProvider<RateLimitStore> ownStore,
      ObjectProvider<Stores.RedisOpener> redis,
      ObjectProvider<RateLimitSliceAutoConfiguration> slice) {
    Meters meters = meterBean.getIfAvailable(() -> Meters.NONE);
    RateLimitStore own = ownStore.getIfAvailable();
    Rule.Placement watched =
        own == null
            ? null
            : new Rule.Placement(
                new WatchedStore(own, health, meters::storeCallTook),
                ClassUtils.getShortName(ClassUtils.getUserClass(own)),
                false);
    var stores =
        new Stores(
            settings.properties(),
            clockOf(clock),
            redis::getIfAvailable,
            watched,
            slice.getIfAvailable() != null);
    meters.watch(health::isUp, stores.memory()::size);
    return stores;
  }

  @Bean
  RuleFactory rateLimitRuleFactory(
      Settings settings,
      Algorithms algorithms,
      Stores stores,
      ObjectProvider<Meters> meters,
      ObjectProvider<OwnFilters> filters,
      ListableBeanFactory beans) {
    RateLimitProperties properties = settings.properties();
    return new RuleFactory(
        new RuleFactory.Defaults(properties.algorithm(), properties.failurePolicy()),
        algorithms,
        new KeySources(
            properties.clientIdHeader(),
            settings.addresses(),
            beans.containsBean(SECURITY_FILTER) || filters.stream().anyMatch(OwnFilters::present),
            beans),
        stores,
        meters.getIfAvailable(() -> Meters.NONE)::tallyOf);
  }

  @Bean
  Rules rateLimitRules(ConfigurableEnvironment environment, RuleFactory factory) {
    return new Rules(RuleLifecycle.build(RulesReader.read(environment), factory));
  }

  @Bean
  LimiterHolder rateLimitLimiterHolder(
      Settings settings, Rules rules, Stores stores, Notices notices) {
    return new LimiterHolder(
        new Limiter(
            rules,
            settings.addresses(),
            stores.memory(),
            notices,
            settings.maxWaiting(),
            stores::clear));
  }

  /** Not named "rateLimiter", which an application's bean of another library often is. */
  @Bean
  Limiter rateLimitApi(LimiterHolder holder) {
    return holder.limiter();
  }

  @Bean
  RuleLifecycle rateLimitRuleLifecycle(
      ConfigurableListableBeanFactory beans, ConfigurableEnvironment environment) {
    return new RuleLifecycle(beans, environment);
  }
}
