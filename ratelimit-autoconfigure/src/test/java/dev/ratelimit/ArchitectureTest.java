package dev.ratelimit;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .importUrl(RateLimiter.class.getProtectionDomain().getCodeSource().getLocation());

  /** Around the API, from the inside out. Those on one line do not know each other. */
  private static final List<String> RINGS =
      List.of(
          "algorithm",
          "store",
          "internal.store",
          "internal.rule",
          "internal.engine",
          "internal.http",
          "internal.config internal.servlet internal.reactive internal.aop internal.client internal.ops test",
          "autoconfigure");

  private static String[] packages(String... names) {
    return Arrays.stream(names).map(name -> "dev.ratelimit." + name + "..").toArray(String[]::new);
  }

  @Test
  void importsPointInward() {
    noClasses()
        .that()
        .resideInAPackage("dev.ratelimit")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages(String.join(" ", RINGS).split(" ", -1)))
        .check(PRODUCT);
    for (int ring = 0; ring < RINGS.size(); ring++) {
      String[] notInner = String.join(" ", RINGS.subList(ring, RINGS.size())).split(" ", -1);
      for (String name : RINGS.get(ring).split(" ", -1)) {
        String[] others =
            Arrays.stream(notInner).filter(other -> !other.equals(name)).toArray(String[]::new);
        noClasses()
            .that()
            .resideInAnyPackage(packages(name))
            .should()
            .dependOnClassesThat()
            .resideInAnyPackage(packages(others))
            .check(PRODUCT);
      }
    }
  }

  @Test
  void packagesFormNoCycle() {
    slices().matching("dev.(**)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void nothingImportsTheWiring() {
    noClasses()
        .that()
        .resideOutsideOfPackages(packages("autoconfigure"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(packages("autoconfigure"))
        .check(PRODUCT);
  }

  @Test
  void theCoreKnowsNoWebTypes() {
    noClasses()
        .that()
        .resideInAnyPackage(
            packages("algorithm", "store", "internal.store", "internal.rule", "internal.engine"))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(
            "jakarta.servlet..", "org.springframework.web..", "org.springframework.http..")
        .check(PRODUCT);
  }
}
