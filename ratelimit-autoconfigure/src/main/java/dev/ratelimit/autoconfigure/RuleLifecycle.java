package dev.ratelimit.autoconfigure;

import dev.ratelimit.LimitResolver;
import dev.ratelimit.RefusalWriter;
import dev.ratelimit.internal.aop.AnnotatedMethods;
import dev.ratelimit.internal.config.RateLimitProperties;
import dev.ratelimit.internal.config.RulesReader;
import dev.ratelimit.internal.config.SettingsReader;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.RuleFactory;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.RuleText;
import java.util.List;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.event.GenericApplicationListener;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.ConfigurableEnvironment;

/** Checks and reports the rules at start-up, and reloads them on a Spring Cloud refresh. */
final class RuleLifecycle implements SmartInitializingSingleton, GenericApplicationListener {

  private static final Log log = LogFactory.getLog(RuleLifecycle.class);

  /** By name, so that Spring Cloud need not be present. */
  private static final String REFRESH_EVENT =
      "org.springframework.cloud.context.environment.EnvironmentChangeEvent";

  private final ConfigurableListableBeanFactory beans;
  private final ConfigurableEnvironment environment;
  private List<RuleText> inForce = List.of();

  RuleLifecycle(ConfigurableListableBeanFactory beans, ConfigurableEnvironment environment) {
    this.beans = beans;
    this.environment = environment;
  }

  static RuleSet build(List<RuleText> texts, RuleFactory factory) {
    return new RuleSet(texts.stream().map(factory::create).toList());
  }

  @Override
  public synchronized void afterSingletonsInstantiated() {
    beans.getBean(AnnotatedMethods.class).scan(beans);
    // These are fetched on first use. Two of a kind must fail now, and not in a request.
    beans.getBeanProvider(LimitResolver.class).getIfAvailable();
    beans.getBeanProvider(RefusalWriter.class).getIfAvailable();
    inForce = RulesReader.read(environment);
    report();
  }

  @Override
  public boolean supportsEventType(ResolvableType type) {
    return type.toClass().getName().equals(REFRESH_EVENT);
  }

  @Override
  public synchronized void onApplicationEvent(ApplicationEvent event) {
    try {
      RateLimitProperties settings = SettingsReader.read(environment);
      List<RuleText> texts = RulesReader.read(environment);
      if (!texts.equals(inForce)) {
        beans.getBean(LiveRules.class).replace(build(texts, beans.getBean(RuleFactory.class)));
        inForce = texts;
        report();
      }
      if (!settings.equals(beans.getBean(Settings.class).properties())) {
        log.warn("Only ratelimit.rules changes on a refresh; the other settings need a restart");
      }
    } catch (InvalidConfigurationException e) {
      log.error("The rate limit rules in force stay as they are. " + e.getMessage());
    }
  }

  private void report() {
    new RuleReport(beans, environment).log();
  }
}
