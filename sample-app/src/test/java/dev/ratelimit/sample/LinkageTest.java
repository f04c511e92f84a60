package dev.ratelimit.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.asm.ClassReader;
import org.springframework.asm.Type;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;
import org.springframework.util.ClassUtils;

/**
 * Every class and member that the library names exists on this version of Spring Boot, even on
 * paths that the sample never takes.
 */
class LinkageTest {

  // Tags of the constant pool, from the JVM specification.
  private static final int CLASS = 7;
  private static final int FIELD = 9;
  private static final int INTERFACE_METHOD = 11;

  @Test
  void theLibraryLinks() throws IOException {
    Resource[] files =
        new PathMatchingResourcePatternResolver()
            .getResources("classpath*:dev/ratelimit/**/*.class");
    List<String> library = new ArrayList<>();
    List<String> missing = new ArrayList<>();
    for (Resource file : files) {
      var reader = new ClassReader(file.getContentAsByteArray());
      if (!reader.getClassName().matches("dev/ratelimit/(sample|testsupport)/.*")) {
        library.add(reader.getClassName());
        missing.addAll(missingFrom(reader));
      }
    }

    assertThat(library).contains("dev/ratelimit/internal/servlet/RateLimitFilter");
    assertThat(missing).isEmpty();
  }

  private static List<String> missingFrom(ClassReader reader) {
    List<String> missing = new ArrayList<>();
    char[] buffer = new char[reader.getMaxStringLength()];
    for (int i = 1; i < reader.getItemCount(); i++) {
      int at = reader.getItem(i);
      int tag = at == 0 ? 0 : reader.readByte(at - 1);
      if (tag == CLASS) {
        load(reader.readUTF8(at, buffer));
      } else if (tag >= FIELD && tag <= INTERFACE_METHOD) {
        String owner = reader.readClass(at, buffer);
        int signature = reader.getItem(reader.readUnsignedShort(at + 2));
        String member = reader.readUTF8(signature, buffer) + reader.readUTF8(signature + 2, buffer);
        if (!owner.startsWith("java/") && membersOf(load(owner)).noneMatch(member::equals)) {
          missing.add(reader.getClassName() + " uses " + owner + "." + member);
        }
      }
    }
    Class<?> type = load(reader.getClassName());
    if (!Modifier.isAbstract(type.getModifiers())) {
      Stream.of(type.getMethods())
          .filter(method -> Modifier.isAbstract(method.getModifiers()))
          .forEach(method -> missing.add(type + " does not implement " + method));
    }
    return missing;
  }

  /** The names and descriptors of what the type declares or inherits. */
  private static Stream<String> membersOf(Class<?> type) {
    return Stream.of(
            Stream.of(type.getDeclaredFields())
                .map(field -> field.getName() + Type.getDescriptor(field.getType())),
            Stream.of(type.getDeclaredMethods())
                .map(method -> method.getName() + Type.getMethodDescriptor(method)),
            Stream.of(type.getDeclaredConstructors())
                .map(constructor -> "<init>" + Type.getConstructorDescriptor(constructor)),
            Stream.concat(Stream.of(type.getSuperclass()), Stream.of(type.getInterfaces()))
                .filter(Objects::nonNull)
                .flatMap(LinkageTest::membersOf)
                .filter(member -> !member.startsWith("<init>")))
        .flatMap(members -> members);
  }

  /** Throws if the class is missing. */
  private static Class<?> load(String internalName) {
    return ClassUtils.resolveClassName(internalName.replace('/', '.'), null);
  }
}
