<!-- The jar for $HUDI_JARS. -->
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>samesink</groupId><artifactId>hudi-upsert</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.hudi</groupId><artifactId>hudi-spark3.5-bundle_2.12</artifactId><version>1.0.2</version>
      <exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>
    </dependency>
  </dependencies>
</project>
