package dev.ratelimit.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;

class NamedCustomizerTest {

  /** Ahead-of-time processing defines every bean by its class and a supplier. */
  @Test
  void itIsFoundByItsInterfaceBeforeItIsCreated() {
    var definition = new RootBeanDefinition(NamedCustomizer.class);
    definition.setInstanceSupplier(
        () ->
            new NamedCustomizer<>(
                List.of("no.such.Type", "java.util.function.Consumer"), arguments -> {}));
    var beans = new DefaultListableBeanFactory();
    beans.registerBeanDefinition("customizer", definition);

    assertThat(beans.getBeanNamesForType(Consumer.class)).containsExactly("customizer");
  }
}
