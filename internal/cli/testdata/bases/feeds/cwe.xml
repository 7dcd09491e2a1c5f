<Weakness_Catalog Name="CWE" Version="1" Date="2024-01-01"><Weaknesses><Weakness ID="319" Name="Secrets sent in the clear"/></Weaknesses></Weakness_Catalog>
