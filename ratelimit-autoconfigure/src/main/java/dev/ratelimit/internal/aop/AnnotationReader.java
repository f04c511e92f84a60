package dev.ratelimit.internal.aop;

import dev.ratelimit.RateLimited;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.Cost;
import dev.ratelimit.internal.rule.Formula;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.KeySource;
import dev.ratelimit.internal.rule.KeySources;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleFactory;
import dev.ratelimit.internal.rule.RuleText;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.env.Environment;

/** Checks one annotation, and parses its expressions. */
final class AnnotationReader {

  /** The annotated method, and the class that it is called on. */
  record Site(Method method, Class<?> owner, String label, MethodRole role, ReturnType returns) {}

  private final RateLimited annotation;
  private final Site site;
  private final String origin;
  private final RuleFactory factory;
  private final BeanFactory beans;
  private final Environment environment;
  private final Map<String, Integer> parameters = new HashMap<>();
  private final Map<String, Class<?>> variables = new HashMap<>();

  AnnotationReader(
      Annotations.Found found, Site site, RuleFactory factory, Environment environment) {
    this.site = site;
    this.factory = factory;
    this.environment = environment;
    annotation = found.annotation();
    beans = factory.keySources().beans();
    origin = "@RateLimited on " + site.label() + ", ";
    variables.putAll(factory.keySources().stack().requestVariables());
    List<Class<?>> types = Fallback.writtenParameters(found.declaration());
    @Nullable String[] names =
        new DefaultParameterNameDiscoverer().getParameterNames(found.declaration());
    for (int i = 0; i < types.size(); i++) {
      parameters.put("p" + i, i);
      parameters.put("a" + i, i);
      if (names != null && i < names.length && names[i] != null) {
        parameters.put(names[i], i);
      }
    }
    parameters.forEach((name, position) -> variables.put(name, types.get(position)));
  }

  /** The named rules, or a rule of the method's own, kept under its id. */
  List<AppliedRule> read(String methodId, Supplier<String> ownName) {
    Map<String, String> own = ownProperties();
    if (own.isEmpty() == (annotation.value().length == 0)) {
      throw new InvalidConfigurationException(
          "@RateLimited on " + site.label(),
          null,
          own.isEmpty() ? "names no rule and sets no limit" : "both names a rule and defines one",
          "@RateLimited(\"rule\"), or @RateLimited(limit = 10, window = \"1m\")");
    }
    String key = resolved(annotation.key());
    Formula formula =
        KeySources.isExpression(key) ? new Formula(origin + "key", key, variables, beans) : null;
    String source = formula == null ? key : "";
    if (!own.isEmpty()) {
      own.put("key", key.isEmpty() && site.role().hasNoRequest() ? "global" : source);
      own.put("max-wait", resolved(annotation.maxWait()));
      own.values().removeIf(String::isEmpty);
      var text = new RuleText(ownName.get(), origin, own);
      Rule rule = factory.create(text, methodId + key, formula != null ? formula.toString() : null);
      checkKeyCanBeHad(source, rule.key());
      return List.of(applied(rule.name(), rule, null, formula));
    }
    List<AppliedRule> applied = new ArrayList<>();
    for (String written : annotation.value()) {
      String name = resolved(written);
      KeySource borrowed = source.isEmpty() ? null : borrowed(name, source);
      checkKeyCanBeHad(source, borrowed);
      applied.add(applied(name, null, borrowed, formula));
    }
    return applied;
  }

  private Map<String, String> ownProperties() {
    Map<String, String> own = new HashMap<>();
    own.put("limit", number(annotation.limit()));
    own.put("burst", number(annotation.burst()));
    own.put("window", resolved(annotation.window()));
    own.put("time-zone", resolved(annotation.timeZone()));
    own.put("algorithm", resolved(annotation.algorithm()));
    own.values().removeIf(String::isEmpty);
    return own;
  }

  private void checkKeyCanBeHad(String written, @Nullable KeySource source) {
    if (site.role().hasNoRequest() && !written.isEmpty() && source != null && !source.isGlobal()) {
      throw new InvalidConfigurationException(
          origin + "key",
          written,
          "a listener or job has no request to read it from",
          "an expression over the arguments, or no key for one quota");
    }
  }

  private KeySource borrowed(String rule, String source) {
    return factory.keySources().borrowed(origin + "key", rule, source);
  }

  private AppliedRule applied(
      String name, @Nullable Rule own, @Nullable KeySource source, @Nullable Formula key) {
    String cost = resolved(annotation.cost());
    String fallback = resolved(annotation.fallbackMethod());
    return new AppliedRule(
        site.label(),
        name.intern(),
        own,
        new Claims.CallTerms(
            source,
            key,
            cost.isEmpty() ? null : Cost.parse(origin + "cost", cost, variables, beans)),
        site.role().hasNoRequest() ? borrowed(name, "global") : null,
        maxWaitMillis(name, own != null, !fallback.isEmpty()),
        actualCost(),
        fallback.isEmpty() ? null : Fallback.find(origin + "fallbackMethod", fallback, site),
        parameters);
  }

  private long maxWaitMillis(String rule, boolean isOwn, boolean hasFallback) {
    String written = resolved(annotation.maxWait());
    if (written.isEmpty()) {
      // A listener's refusal would cost its message, unless a fallback takes care of that.
      return site.role().isListener() && !hasFallback
          ? AppliedRule.ENDLESS_WAIT
          : AppliedRule.RULES_WAIT;
    }
    return isOwn
        ? AppliedRule.RULES_WAIT
        : new RuleText(rule, origin, Map.of()).millis("max-wait", written, 0);
  }

  private @Nullable Formula actualCost() {
    String written = resolved(annotation.actualCost());
    if (written.isEmpty()) {
      return null;
    }
    Map<String, Class<?>> atTheEnd = new HashMap<>(variables);
    if (!parameters.containsKey("request")) {
      // A future or stream may end after its request has.
      atTheEnd.remove("request");
    }
    if (!site.returns().isVoid()) {
      atTheEnd.put(LimitedCall.RESULT, site.returns().resultType());
      atTheEnd.put(LimitedCall.EMITTED, Long.class);
    }
    return new Formula(origin + "actualCost", written, atTheEnd, beans);
  }

  private static String number(long value) {
    return value == RateLimited.UNSET ? "" : Long.toString(value);
  }

  private String resolved(String text) {
    try {
      return environment.resolveRequiredPlaceholders(text).strip();
    } catch (IllegalArgumentException e) {
      throw new InvalidConfigurationException(
          "@RateLimited on " + site.label(),
          text,
          "a placeholder has no value",
          "${name} of a property that is set, or ${name:default}");
    }
  }
}
