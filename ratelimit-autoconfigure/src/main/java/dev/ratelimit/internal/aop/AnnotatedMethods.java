package dev.ratelimit.internal.aop;

import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleFactory;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.MethodClassKey;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Every annotated method and what it is charged. All are checked at start-up, lazy beans too. */
public final class AnnotatedMethods {

  private final LiveRules rules;
  private final RuleFactory factory;
  private final Environment environment;
  private final Map<MethodClassKey, List<Use>> byInvocation = new ConcurrentHashMap<>();
  private final Map<String, List<Use>> byMethod = new LinkedHashMap<>();
  private final Set<String> ownRuleNames = new HashSet<>();
  private final List<Use> all = new CopyOnWriteArrayList<>();

  public AnnotatedMethods(LiveRules rules, RuleFactory factory, Environment environment) {
    this.rules = rules;
    this.factory = factory;
    this.environment = environment;
    rules.derive(
        changed -> {
          all.forEach(use -> use.check(changed));
          return changed;
        });
  }

  /** Reads the annotations of all beans. */
  public void scan(ConfigurableListableBeanFactory beans) {
    for (String name : beans.getBeanDefinitionNames()) {
      Class<?> type =
          beans.getBeanDefinition(name).isAbstract()
              ? null
              : AutoProxyUtils.determineTargetClass(beans, name);
      if (type != null && !type.getName().startsWith("org.springframework.")) {
        Class<?> user = ClassUtils.getUserClass(type);
        checkProxyable(user);
        List<Method> methods = methodsOf(user).toList();
        methods.forEach(method -> usesOf(method, user));
        if (!methods.isEmpty()) {
          checkProxied(beans, name, user);
        }
      }
    }
  }

  /** Only a bean that a post-processor needs is at fault: a test's mock has no proxy either. */
  private static void checkProxied(
      ConfigurableListableBeanFactory beans, String name, Class<?> type) {
    Object bean = beans.getSingleton(name);
    if (bean == null || bean instanceof FactoryBean || isLimited(bean)) {
      return;
    }
    List<String> needing = new ArrayList<>(List.of(name));
    for (int i = 0; i < needing.size(); i++) {
      Object each = beans.getSingleton(needing.get(i));
      if (each instanceof BeanPostProcessor || each instanceof BeanFactoryPostProcessor) {
        throw new InvalidConfigurationException(
            "@RateLimited on " + type.getName(),
            null,
            "calls cannot be intercepted, because the bean is created too early, for the"
                + " post-processor '"
                + needing.get(i)
                + "'",
            "a bean that post-processors take only through @Lazy or an ObjectProvider");
      }
      Stream.of(beans.getDependentBeans(needing.get(i)))
          .filter(dependent -> !needing.contains(dependent))
          .forEach(needing::add);
    }
  }

  private static boolean isLimited(Object bean) {
    return bean instanceof Advised advised
        && Stream.of(advised.getAdvisors()).anyMatch(LimitingAdvisor.class::isInstance);
  }

  /** In a fixed order, so that overloads get the same rule names on every instance. */
  private static Stream<Method> methodsOf(Class<?> type) {
    return Arrays.stream(
            ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS))
        .filter(method -> Annotations.reach(method, type))
        .sorted(Comparator.comparing(Method::toString));
  }

  /** An annotation that a proxy cannot reach would be silently idle. */
  static void checkProxyable(Class<?> type) {
    if (Annotations.isGenerated(type)) {
      return;
    }
    methodsOf(type)
        .forEach(
            method -> {
              int barriers =
                  (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL))
                      | (type.getModifiers() & Modifier.FINAL);
              if (barriers != 0) {
                throw new InvalidConfigurationException(
                    "@RateLimited on " + type.getName() + "." + method.getName(),
                    null,
                    "calls cannot be intercepted, because of '" + Modifier.toString(barriers) + "'",
                    "a method that is not private, static or final, in a class that is not final");
              }
            });
  }

  List<Use> usesOf(Method method, Class<?> type) {
    var key = new MethodClassKey(method, type);
    List<Use> uses = byInvocation.get(key);
    if (uses == null) {
      uses = read(method, Annotations.ownerOf(method, type));
      byInvocation.put(key, uses);
    }
    return uses;
  }

  private synchronized List<Use> read(Method invoked, Class<?> owner) {
    Method method = Annotations.methodOf(owner, invoked);
    String id =
        Arrays.stream(method.getParameterTypes())
            .map(Class::getName)
            .collect(Collectors.joining(",", owner.getName() + "." + method.getName() + "(", ")"));
    List<Use> known = byMethod.get(id);
    if (known != null) {
      return known;
    }
    String label = ClassUtils.getShortName(owner) + "." + method.getName();
    List<Use> uses = new ArrayList<>();
    for (Annotations.Found found : Annotations.on(invoked, owner)) {
      // Two rules of one method may differ in nothing but their limits.
      long earlier = uses.stream().filter(use -> use.ownRule() != null).count();
      var reader = new UseReader(found, label, factory, environment);
      uses.addAll(reader.read(id + earlier, () -> unusedName(label)));
    }
    uses.forEach(use -> use.check(rules.current().rules()));
    all.addAll(uses);
    byMethod.put(id, uses);
    return uses;
  }

  private String unusedName(String label) {
    String plain = label.replaceAll("[^\\w.]", "_");
    String name = plain;
    for (int n = 2; !ownRuleNames.add(name); n++) {
      name = plain + "-" + n;
    }
    return name;
  }

  /** The configured rules, and then those that annotations define themselves. */
  public List<Rule> allRules() {
    return Stream.concat(
            rules.current().rules().all().stream(),
            all.stream().flatMap(use -> Stream.ofNullable(use.ownRule())))
        .toList();
  }

  /** The methods that are charged to a rule. */
  public List<String> methodsUsing(Rule rule) {
    return all.stream().filter(use -> use.isOf(rule)).map(Use::method).distinct().toList();
  }
}
