package dev.ratelimit.autoconfigure;

import dev.ratelimit.algorithm.CalendarWindow;
import dev.ratelimit.internal.aop.AnnotatedMethods;
import dev.ratelimit.internal.http.Routes;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.RuleSummary;
import dev.ratelimit.internal.rule.SingleSource;
import dev.ratelimit.internal.store.lease.LeaseSize;
import java.util.List;
import java.util.Map;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.core.env.Environment;
import org.springframework.http.server.PathContainer;
import org.springframework.util.StringUtils;

/** Logs the store and each rule, and warns of whatever would otherwise be idle unnoticed. */
final class RuleReport {

  private static final Log log = LogFactory.getLog(RuleReport.class);

  private final AnnotatedMethods annotated;
  private final Stores stores;
  private final BuiltClients clients;
  private final boolean web;
  private final boolean secured;
  private final boolean ownKeyPrefix;
  private final String contextPath;
  private final String servletPath;
  private final String basePath;

  RuleReport(ListableBeanFactory beans, Environment environment) {
    annotated = beans.getBean(AnnotatedMethods.class);
    clients = beans.getBean(BuiltClients.class);
    stores = beans.getBean(Stores.class);
    web = beans.getBeanNamesForType(HttpConfiguration.class).length > 0;
    secured = LimiterConfiguration.isSecured(beans);
    ownKeyPrefix = beans.getBean(Settings.class).hasOwnRedisKeyPrefix();
    contextPath = pathOf(environment, "server.servlet.context-path");
    servletPath = pathOf(environment, "spring.mvc.servlet.path");
    basePath = beans.getBean(Settings.class).webFluxBasePath();
  }

  private static String pathOf(Environment environment, String property) {
    return StringUtils.trimTrailingCharacter(environment.getProperty(property, ""), '/');
  }

  void log() {
    List<Rule> rules = annotated.allRules();
    log.info(
        "Rate limiting with the %s store and %d rule(s)"
            .formatted(stores.defaultName(), rules.size()));
    if (rules.isEmpty()) {
      log.warn("Nothing is limited: add rules under ratelimit.rules, or use @RateLimited");
    }
    if (!ownKeyPrefix
        && rules.stream().anyMatch(rule -> rule.placement().name().startsWith("redis"))) {
      log.warn(
          "Neither spring.application.name nor ratelimit.redis.key-prefix is set, so rules share"
              + " their quotas with those of the same name in any such application on this Redis");
    }
    for (Rule rule : rules) {
      List<String> methods = annotated.methodsUsing(rule);
      Map<String, Object> summary = RuleSummary.of(rule);
      summary.remove("name");
      if (!methods.isEmpty()) {
        summary.put("annotated", methods);
      }
      if (secured && !rule.scope().paths().isEmpty()) {
        summary.put("decided", (rule.needsUser() ? "after" : "before") + " Spring Security");
      }
      log.info("Rule '" + rule.name() + "': " + summary);
      if (asksForLease(rule) && rule.placement().local()) {
        log.info("Rule '" + rule.name() + "' is kept in memory, where its lease has no effect");
      }
      if (rule.algorithm() instanceof CalendarWindow && rule.placement().local()) {
        warn(
            rule,
            "is a calendar quota kept in memory, so a restart forgets it. 'store: jdbc' keeps it");
      } else if (rule.algorithm() instanceof CalendarWindow && stores.forgetsOnRestart(rule)) {
        warn(
            rule,
            "is a calendar quota kept in a Redis without persistence, so a restart of Redis forgets it."
                + " 'appendonly yes' in Redis keeps it, as does 'store: jdbc'");
      }
      if (rule.scope().isOutbound()) {
        if (!clients.anyIsLimited() && methods.isEmpty()) {
          warn(
              rule,
              "has hosts, but no client has been made from Boot's builders, and no other is limited."
                  + " Inject RestClient.Builder, RestTemplateBuilder or WebClient.Builder; in Boot 4 they"
                  + " come with spring-boot-starter-restclient and spring-boot-starter-webclient");
        }
        continue;
      }
      if (!rule.scope().paths().isEmpty()) {
        checkPathRule(rule);
      } else if (methods.isEmpty()) {
        warn(
            rule,
            "has no paths and no annotation names it, so it applies only to calls of RateLimiter");
      }
    }
  }

  private static boolean asksForLease(Rule rule) {
    String lease = rule.text().properties().get("lease");
    return lease != null && !LeaseSize.NONE.equals(LeaseSize.parse(lease.strip()));
  }

  private void checkPathRule(Rule rule) {
    if (!web) {
      warn(rule, "has paths, but this is not a web application");
      return;
    }
    checkPrefix(rule, "the context path", contextPath);
    checkPrefix(rule, "Spring MVC's servlet path", servletPath);
    checkPrefix(rule, "WebFlux's base path", basePath);
    if (secured && rule.needsUser() && (rule.count().expectsRefunds() || coversLogin(rule))) {
      warn(
          rule,
          ("is decided after Spring Security, because its '%s' may read the user, so it sees no"
                  + " form login and no bad credentials. To limit those, use a rule with 'key:"
                  + " ip-address', no tiers, and no bean, attribute or user in 'when' or 'cost'")
              .formatted(rule.settingThatNeedsUser()));
    }
    if (!secured
        && (!rule.reads(SingleSource.Kind.USER_ID).isEmpty()
            || "role".equals(rule.quotas().tierBy()))) {
      warn(
          rule,
          "reads the user, but Spring Security is not set up. A request without a principal is"
              + " limited by its address, and has no role");
    }
  }

  private static void checkPrefix(Rule rule, String name, String prefix) {
    for (String path : rule.scope().paths()) {
      if (!prefix.isEmpty() && (path + "/").startsWith(prefix + "/")) {
        warn(rule, "has the path " + path + ", but paths leave out " + name + " " + prefix);
      }
    }
  }

  private static boolean coversLogin(Rule rule) {
    var routes = new Routes(new RuleSet(List.of(rule)));
    return !routes.match("POST", PathContainer.parsePath("/login")).isEmpty();
  }

  private static void warn(Rule rule, String problem) {
    log.warn("Rule '" + rule.name() + "' " + problem);
  }
}
