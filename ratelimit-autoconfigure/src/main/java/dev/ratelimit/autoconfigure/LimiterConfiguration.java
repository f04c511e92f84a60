package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.internal.config.RateLimitProperties;
import dev.ratelimit.internal.config.RulesReader;
import dev.ratelimit.internal.config.SettingsReader;
import dev.ratelimit.internal.engine.DecisionReporter;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.engine.Limiter;
import dev.ratelimit.internal.http.Forwarding;
import dev.ratelimit.internal.http.TrustedProxies;
import dev.ratelimit.internal.ops.Meters;
import dev.ratelimit.internal.rule.Algorithms;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.KeySources;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Overrides;
import dev.ratelimit.internal.rule.RuleFactory;
import dev.ratelimit.internal.rule.WebStack;
import dev.ratelimit.internal.store.StoreHealth;
import dev.ratelimit.internal.store.lease.LeaseSize;
import dev.ratelimit.store.RateLimitStore;
import java.util.Objects;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.ConfigurableEnvironment;

/** The limiter with its rules and stores. */
@Configuration(proxyBeanMethods = false)
final class LimiterConfiguration {

  static final String SECURITY_FILTER = "springSecurityFilterChain";
  private static final String REACTIVE_SECURITY_FILTER =
      "org.springframework.security.config.annotation.web.reactive.WebFluxSecurityConfiguration.WebFilterChainFilter";

  /** Whether Spring Security authenticates requests, on either stack. */
  static boolean isSecured(BeanFactory beans) {
    return beans.containsBean(SECURITY_FILTER) || beans.containsBean(REACTIVE_SECURITY_FILTER);
  }

  static RateLimitClock clockOf(ObjectProvider<RateLimitClock> clock) {
    return clock.getIfAvailable(() -> System::currentTimeMillis);
  }

  @Bean
  Settings rateLimitSettings(ConfigurableEnvironment environment) {
    return new Settings(SettingsReader.read(environment), environment);
  }

  @Bean
  Forwarding rateLimitForwarding(Settings settings) {
    return new Forwarding(
        new TrustedProxies(settings.trustedProxies()),
        settings.forwardedHeader(),
        settings.bootForwards());
  }

  @Bean
  Algorithms rateLimitAlgorithms(ListableBeanFactory beans) {
    return new Algorithms(beans.getBeansOfType(Algorithm.class));
  }

  @Bean
  DecisionReporter rateLimitDecisionReporter(
      ApplicationEventPublisher events, ObjectProvider<RateLimitClock> clock) {
    return new DecisionReporter(events::publishEvent, clockOf(clock));
  }

  @Bean
  StoreHealth rateLimitStoreHealth(DecisionReporter reporter) {
    return new StoreHealth(reporter::publish);
  }

  @Bean
  Stores rateLimitStores(
      Settings settings,
      StoreHealth health,
      ObjectProvider<Meters> meterBean,
      ObjectProvider<RateLimitClock> clock,
      ObjectProvider<RateLimitStore> ownStore,
      ObjectProvider<StoreOpener> openers,
      ObjectProvider<RateLimitSliceAutoConfiguration> slice) {
    Meters meters = meterBean.getIfAvailable(() -> Meters.NONE);
    var stores =
        new Stores(
            settings.properties(),
            clockOf(clock),
            health,
            meters,
            openers,
            ownStore.getIfAvailable(),
            slice.getIfAvailable() != null);
    meters.watch(health::isUp, stores.memory());
    return stores;
  }

  @Bean
  RuleFactory rateLimitRuleFactory(
      Settings settings,
      Algorithms algorithms,
      Stores stores,
      ObjectProvider<Meters> meters,
      ObjectProvider<OwnFilters> filters,
      ObjectProvider<WebStack> stack,
      ListableBeanFactory beans) {
    RateLimitProperties properties = settings.properties();
    return new RuleFactory(
        new RuleFactory.Defaults(
            properties.algorithm(),
            properties.failurePolicy(),
            Objects.requireNonNull(LeaseSize.parse(properties.lease()))),
        algorithms,
        new KeySources(
            properties.clientIdHeader(),
            settings.addresses(),
            isSecured(beans) || filters.stream().anyMatch(OwnFilters::present),
            stack.getIfAvailable(() -> WebStack.SERVLET),
            beans),
        stores,
        meters.getIfAvailable(() -> Meters.NONE)::counterOf);
  }

  @Bean
  LiveRules rateLimitRules(ConfigurableEnvironment environment, RuleFactory factory) {
    return new LiveRules(RuleLifecycle.build(RulesReader.read(environment), factory));
  }

  @Bean
  BuiltClients rateLimitBuiltClients(ConfigurableEnvironment environment) {
    return new BuiltClients(RulesReader.read(environment));
  }

  @Bean
  Overrides rateLimitOverrides() {
    return new Overrides();
  }

  @Bean
  Claims rateLimitClaims(RuleFactory factory, Overrides overrides) {
    return new Claims(factory.keySources(), overrides);
  }

  @Bean
  Engine rateLimitEngine(
      Settings settings,
      LiveRules rules,
      Stores stores,
      DecisionReporter reporter,
      Overrides overrides,
      ObjectProvider<RateLimitClock> clock,
      ObjectProvider<WebFluxConfiguration> webFlux) {
    return new Engine(
        rules,
        overrides,
        stores.memory(),
        reporter,
        clockOf(clock),
        settings.maxWaiting(webFlux.getIfAvailable() != null));
  }

  /** Not named "rateLimiter", which an application's bean of another library often is. */
  @Bean
  Limiter rateLimitApi(Engine engine, Claims claims, Stores stores) {
    return new Limiter(engine, claims, stores::clear);
  }

  @Bean
  RuleLifecycle rateLimitRuleLifecycle(
      ConfigurableListableBeanFactory beans, ConfigurableEnvironment environment) {
    return new RuleLifecycle(beans, environment);
  }
}
