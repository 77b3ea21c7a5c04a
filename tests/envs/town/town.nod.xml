<!-- netconvert -n town.nod.xml -e town.edg.xml -o town.net.xml, without turnarounds -->
<nodes>
    <node id="west" x="0" y="0"/>
    <node id="signal" x="200" y="0" type="traffic_light"/>
    <node id="fork" x="350" y="0" type="priority"/>
    <node id="east" x="550" y="0"/>
    <node id="north" x="200" y="150"/>
    <node id="square" x="200" y="-120" type="right_before_left"/>
    <node id="corner" x="350" y="-120" type="allway_stop"/>
    <node id="south" x="200" y="-220"/>
    <node id="farm" x="450" y="-120"/>
</nodes>
